"""Which step gets which option, as --dryrun shows it, and what is refused."""

import shlex

import pytest


def steps(project, line, **variables):
    """The words of each step: by target for device code, and under "compile" and "link" for host code."""
    found = {}
    for step in project.cpcc("--dryrun", *shlex.split(line), **variables).splitlines():
        words = shlex.split(step)[1:]
        if words[0] == "device":
            found[words[5].rstrip(":")] = words[6:]
        else:
            found["compile" if "-c" in words else "link"] = words
    return found


def need(project, target):
    if target not in project.targets:
        pytest.skip(f"nothing here builds for {target}")


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("-DA=1,B -D C -D=E --define-macro F -U G,H", "-DA=1 -DB -DC -DE -DF -UG -UH"),
        (
            r"-DSHAPE=4,4 '-DMIN(a,b)=a' '-DS=\"a,b\"' '-DL=a\,b'",
            r"-DSHAPE=4,4 '-DMIN(a,b)=a' '-DS=\"a,b\"' -DL=a,b",
        ),
        ("-Ia,b -I c --include-path=d -isystem e -include f.h", "-Ia -Ib -Ic -Id -isysteme f.h"),
        ("--std c++20", "-std=c++20"),
        (
            "-Xcompiler -DA,-fshort-enums -Xcompiler '-I b' -Xcompiler -include -Xcompiler c.h",
            "-DA -fshort-enums -Ib c.h",
        ),
        ("--default-stream per-thread", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1"),
        ("-Xcompiler -fsanitize=address", "-fsanitize=address"),
        ("'-DA=$(touch x);`touch x`'", "'-DA=$(touch x);`touch x`'"),
    ],
)
def test_both_sides_see_the_same_program(project, given, meant):
    found = steps(project, f"--target host {given} -c kernel.cu")
    assert set(shlex.split(meant)) <= set(found["host"]) & set(found["compile"])


def test_device_code_gets_the_macros_of_host_options(project):
    found = steps(project, "--target host -Xcompiler -fopenmp,-pthread,-Wall kernel.cu")
    assert {"-D_OPENMP=201511", "-D_REENTRANT=1"} <= set(found["host"])
    assert "-Wall" in found["compile"]
    assert "-Wall" not in found["host"]


@pytest.mark.parametrize(
    ("given", "on_host", "on_nvidia"),
    [
        ("-O0", "", ""),
        ("-O 3", "", ""),
        ("-g", "-G", ""),
        ("-g -O2", "-lineinfo", ""),
        ("-G -O2", "-G", "-G"),
        ("-fsanitize=undefined,address", "-fsanitize=address", ""),
        ("-use_fast_math -fmad false", "--use_fast_math --fmad=false", "--use_fast_math --fmad=false"),
        (
            "-maxrregcount 32 -Xptxas -v,-O2 -lineinfo",
            "-lineinfo",
            "-maxrregcount=32 -Xptxas=-v,-O2 -lineinfo",
        ),
        ("--expt-relaxed-constexpr --extended-lambda -m64 -Xcudafe --diag_suppress=1 -t0", "", ""),
    ],
)
def test_options_of_each_target(project, given, on_host, on_nvidia):
    need(project, "sm_90")
    found = steps(project, f"--target host,sm_90 {given} -c kernel.cu")
    always = ["--language=cuda", "-std=gnu++17"]
    assert (found["host"], found["sm_90"]) == (always + on_host.split(), always + on_nvidia.split())


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ("", ""),
        ("-arch=native", ""),
        ("-arch compute_80 -code sm_86", "sm_80 sm_86"),
        (
            "-gencode arch=compute_80,code=[sm_80,compute_80] -gencode=arch=compute_90a,code=sm_90a",
            "sm_80 sm_90a",
        ),
        ("-arch=sm_20 -arch=sm_80", "sm_80"),
    ],
)
def test_targets(project, given, wanted):
    need(project, "sm_90")
    present = set(steps(project, "-c kernel.cu"))
    found = set(steps(project, f"{given} -c kernel.cu", CP_ADAPTER="nothing"))
    assert found - {"sm_90"} == (present | {"host", *wanted.split()}) - {"sm_90"}
    assert set(steps(project, f"{given} --target host -c kernel.cu")) == {"host", "compile"}


def test_an_old_architecture_means_any_nvidia_gpu(project):
    need(project, "sm_90")
    assert any(name.startswith("sm_") for name in steps(project, "-arch=sm_20 -c kernel.cu"))


def test_a_toolkit_does_not_replace_libcp(project):
    (project / "toolkit/crt").mkdir(parents=True)
    (project / "toolkit/crt/host_defines.h").touch()
    line = "--target host -Itoolkit kernel.cu -Ltoolkit -lcudart,cuda,z -lamdhip64 toolkit/libcudart_static.a"
    found = steps(project, line, CPATH="toolkit")
    for side in ("host", "compile"):
        assert [word for word in found[side] if word.endswith("toolkit")] == ["-idiraftertoolkit"] * 2
    assert "-lz" in found["link"]
    assert not any("cudart" in word or "amdhip" in word or word == "-lcuda" for word in found["link"])


def test_the_linker_keeps_its_order(project):
    link = steps(
        project, "a.o -Xlinker --whole-archive -lb -Wl,--no-whole-archive c.a -Xcompiler -Wl,-rpath,d"
    )["link"]
    assert "a.o -Xlinker --whole-archive -lb -Wl,--no-whole-archive c.a -Wl,-rpath,d" in " ".join(link)


@pytest.mark.parametrize(
    ("line", "language"),
    [
        ("kernel.cu", "cuda"),
        ("kernel.cu -fgpu-rdc", "hip"),
        ("hip_main.cpp", "hip"),
        ("hip_main.cpp -x c++", None),
        ("main.cpp", None),
        ("main.cpp -x cu", "cuda"),
    ],
)
def test_language(project, line, language):
    assert steps(project, f"--target host -c {line}").get("host", [None])[0] == (
        language and f"--language={language}"
    )


def test_options_files(project):
    (project / "outer").write_text("-DA '-DB=two words'\n@inner")
    (project / "inner").write_text("--target host -c kernel.cu")
    assert {"-DA", "-DB=two words"} <= set(steps(project, "--options-file outer")["host"])
    (project / "inner").write_text("-optf outer")
    assert "includes itself" in project.refusal("@outer")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("--use-fast-math kernel.cu", "unknown option '--use-fast-math'; did you mean '--use_fast_math'?"),
        ("-maxregcount=32 kernel.cu", "unknown option '-maxregcount=32'; did you mean '-maxrregcount'?"),
        ("-fno-such-thing -c main.cpp", "-fno-such-thing"),
        ("kernel.cu -o", "-o lacks its value"),
        ("-c=1 kernel.cu", "-c takes no value"),
        ("-rdc=yes kernel.cu", "-rdc: its value is one of true, false, and not 'yes'"),
        ("-m32 kernel.cu", "-m32: programs have 64 bits"),
        ("-arch=90 kernel.cu", "'90' is not an architecture"),
        ("-gencode sm_90 kernel.cu", "-gencode: its value is like"),
        ("--target host,hots kernel.cu", "no adapter knows the target 'hots'"),
        ("--target host -ptx kernel.cu", "exactly one NVIDIA target"),
        ("-O2", "there is no input file"),
        ("absent.cu", "cannot read 'absent.cu': No such file"),
        ("absent.o", "there is no file 'absent.o'"),
        ("Makefile", "cannot tell what Makefile is"),
        ("kernel.cu -o ./kernel.cu", "would overwrite an input"),
        ("-c kernel.cu main.cpp -o both.o", "several files would be written to both.o"),
        ("kernel.cu -o absent/program", "there is no folder absent"),
        ("-ccbin absent-g++ main.cpp", "absent-g++ was not found"),
    ],
)
def test_refusals(project, line, said):
    assert said in project.refusal(*shlex.split(line))


def test_version_and_help(project):
    assert project.cpcc("--version").startswith("cpcc of libcp ")
    assert "--target" in project.cpcc("-h")
