"""Programs that cpcc builds, and what is left when it fails."""

import os
import re
import signal
import subprocess
import time

import pytest


def test_a_makefile_for_nvcc(project):
    # Neither variable may change what is built.
    said = project.run("make", "-s", f"NVCC={project.program}", CP_ADAPTER="nothing", CP_POLICY_FILE="absent")
    assert said.count("is deprecated: an old function") == 1
    assert project.run("./program") == "sum 4064, 3 threads, enumerations of 1 and 1 bytes\n"
    assert project.attempt("make", "-q").returncode == 0
    os.utime(project / "device only.h", (time.time() + 10,) * 2)
    assert project.attempt("make", "-q").returncode == 1


def test_hip_for_every_target_in_a_shared_library(project):
    present = re.findall(r" for (\S+): ", project.cpcc("--dryrun", "-c", "kernel.cu"))
    targets = ",".join(project.targets + present)
    project.cpcc(
        "--target", targets, "-shared", "-Dmain=hip_main", "hip_main.cpp", "-o", "libhip.so", "--keep"
    )
    assert {path.name.split(".")[1] for path in project.folder.glob("hip_main.*.*")} == set(
        targets.split(",")
    )
    (project / "start.cpp").write_text("int hip_main(); int main() { return hip_main(); }")
    assert project.cpcc("-ccbin", "g++", "start.cpp", "./libhip.so", "-run") == "HIP: 7\n"


def test_the_link_takes_options_for_nvidias_assembler(project):
    if "sm_90" not in project.targets:
        pytest.skip("nothing here builds for sm_90")
    (project / "first.so.cu").write_text("__global__ void store(int* out) { *out = 1; }")
    project.cpcc("--target=sm_90", "-dc", "-maxrregcount=64", "first.so.cu")
    assert "registers" not in project.cpcc("-dlink", "first.so.o")
    assert "registers" in project.cpcc("-dlink", "-Xptxas=-v", "-maxrregcount=32", "first.so.o")


def test_the_options_of_a_project_for_two_generations_of_amd_gpus(project):
    if "gfx942" not in project.targets:
        pytest.skip("needs the hip adapter")
    (project / "add.hip").write_text("__global__ void add(float* p) { atomicAdd(p, 1); }\nint main() {}\n")
    options = ["--target=gfx942,gfx1100", "-fgpu-rdc", "-munsafe-fp-atomics", "-mno-cumode"]
    options += ["-L.", "-lm", "-Wl,--gc-sections"]
    project.cpcc(*options, "-c", "add.hip")
    project.cpcc(*options, "add.o", "-o", "add")
    project.run("./add")


def test_separate_compilation(project):
    # Only device code needs twice.o, and only twice.o needs offset.o. Nothing needs broken.o.
    project.cpcc("-dc", "caller.cu", "twice.cu", "offset.cu", "broken.cu")
    project.cpcc("-lib", "twice.o", "offset.o", "broken.o", "-o", "libparts.a")
    project.cpcc("caller.o", "-L.", "-lparts", "-Xlinker", "--gc-sections", "-s", "-o", "linked")
    assert project.run("./linked") == "twice 20, and 3 from two statics: 43\n"

    assert "twice" in project.refusal("caller.o", "-o", "linked")
    assert "'offset'" in project.refusal("caller.o", "twice.o", "-o", "linked")
    assert "nowhere" in project.refusal("-dlink", "caller.o", "libparts.a")
    if "sm_90" in project.targets and "sm_90" not in project.cpcc("--dryrun", "-c", "kernel.cu"):
        assert "caller.cu was compiled only for host" in project.refusal(
            "--target=sm_90", "caller.o", "libparts.a"
        )

    # Another compiler links, and has to take the device link's object out of an archive.
    project.cpcc("-dlink", "caller.o", "twice.o", "offset.o")
    project.run("ar", "rcs", "libwhole.a", "a_dlink.o", "caller.o", "twice.o", "offset.o")
    libraries = project.program.parents[1] / "lib"
    project.run("g++", "libwhole.a", f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lcp_runtime_api")
    assert project.run("./a.out") == project.run("./linked")
    assert "device link" not in project.cpcc("-v", "a_dlink.o", "caller.o", "twice.o", "offset.o")


def test_ptx_with_a_policy(project):
    if "sm_90" not in project.targets:
        pytest.skip("nothing here builds for sm_90")
    project.cpcc("-ptx", "-arch=sm_90", "--policy", "add_up:0=stream", "kernel.cu")
    assert re.search(r"\.target sm_90\n.*ld\.global\S*\.cs", (project / "kernel.ptx").read_text(), re.DOTALL)
    assert "add_upp" in project.refusal("-cubin", "-arch=sm_90", "--policy", "add_upp:0=stream", "kernel.cu")


def test_coverage_notes_lie_beside_the_object(project):
    (project / "objects").mkdir()
    project.cpcc("-Xcompiler", "--coverage", "-c", "count.c", "-odir", "objects")
    assert {path.name for path in (project / "objects").iterdir()} == {"count.o", "count.gcno"}


def test_a_failure_leaves_the_output(project):
    (project / "program").write_text("the earlier program")
    (project / "wrong.cu").write_text("__global__ void kernel(int* p) {\n  *p = undeclared;\n}\n")
    said = project.refusal("--target", ",".join(project.targets[:2]), "-MD", "wrong.cu", "-o", "program")
    assert said.count("wrong.cu:2:8: error") == 1
    (project / "wrong.c").write_text("int missing(void); int main(void) { return missing(); }")
    assert "missing" in project.refusal("wrong.c", "-o", "program")


def test_an_interruption_leaves_nothing(project):
    (project / "program").write_text("the earlier program")
    compiler = project / "slow-compiler"
    compiler.write_text("#!/bin/sh\necho $$ > started.tmp; mv started.tmp started; exec sleep 300\n")
    compiler.chmod(0o755)
    command = [project.program, "-ccbin", compiler, "main.cpp", "-o", "program"]
    with subprocess.Popen(command, cwd=project.folder, env=project.environment) as process:
        while not (project / "started").exists():
            assert process.poll() is None
            time.sleep(0.02)
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert (project / "program").read_text() == "the earlier program"
    assert not os.path.exists(f"/proc/{(project / 'started').read_text().strip()}")
