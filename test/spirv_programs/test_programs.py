"""Whole programs on SPIR-V. They run on the adapter that CP_ADAPTER names."""

import os
import subprocess
from collections import Counter
from pathlib import Path

import pytest

CPCC = Path(os.environ["CP_TEST_BUILD"]) / "bin/cpcc"
TARGETS = os.environ["CP_TEST_TARGETS"].split(",")
ADAPTER = os.environ["CP_ADAPTER"]
FOLDER = Path(__file__).parent / "programs"


def run(*command, **variables):
    environment = {name: value for name, value in (os.environ | variables).items() if value is not None}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)


def build(*arguments):
    return run(CPCC, *arguments, CP_ADAPTER=None)


def built_and_run(name, folder):
    # A GPU's own target is found by cpcc.
    target = ["--target", ADAPTER] if ADAPTER in ("host", "opencl") else []
    built = build(*target, FOLDER / name, "-o", folder / "program")
    assert built.returncode == 0, built.stderr
    return run(folder / "program")


@pytest.mark.parametrize("name", ["together.cu", "locks.cu"])
def test_threads_work_together(name, tmp_path):
    done = built_and_run(name, tmp_path)
    assert done.stdout == "ok\n", done.stderr


def test_messages_reach_the_host(tmp_path):
    done = built_and_run("messages.cu", tmp_path)
    lines = done.stdout.splitlines()
    assert lines[:4] == [
        "-1     2 ff  | -1099511627776 4 q -7",
        "0.333 1.000000e+300 0.5   2.00 100%",
        "literal, from memory, fr,      abc, a 0x10",
        "from memory",
    ], done.stderr
    assert Counter(lines[4:-2]) == {f"line {each} of a kernel that prints much": 50 for each in range(2000)}
    assert lines[-2:] == ["cudaSuccess", "cudaErrorAssert"]
    line = (FOLDER / "messages.cu").read_text().partition("assert(value")[0].count("\n") + 1
    assert f"messages.cu:{line}: " in done.stderr and 'value != 70 && "small"' in done.stderr


@pytest.mark.skipif(ADAPTER != "opencl", reason="elsewhere a trap ends the whole kernel")
def test_a_trap_stops_its_thread_without_the_optimiser(tmp_path):
    source = tmp_path / "trap.cu"
    source.write_text("""__global__ void kernel() {
      if (threadIdx.x == 1) __trap();
      __syncthreads();
      printf("thread %u\\n", threadIdx.x);
      if (threadIdx.x > 1 && __syncthreads_or(1)) { __trap(); __syncthreads(); __trap(); __syncthreads(); }
    }""")
    done = run(CPCC.with_name("cpctl"), "run", source, "--option=-O0", "--block", "3")
    assert "it trapped" in done.stderr
    assert sorted(done.stdout.splitlines()) == ["thread 0", "thread 2"]


FLAG = """__global__ void kernel(int* flag, int* out) {
  __shared__ int shared;
  BEFORE;
  __syncthreads();
  out[threadIdx.x] = 1;
  AFTER;
}"""


# PoCL happens to run such kernels rightly in place, so this looks at their code.
@pytest.mark.parametrize(
    ("before", "after", "in_rounds"),
    [
        ("if (*flag) return", "", False),
        ("if (*flag) return", "atomicOr(flag, 1)", True),
        ("if (out[threadIdx.x]) shared = *flag; __syncthreads(); if (shared) return", "", False),
        ("if (out[threadIdx.x]) shared = *flag; if (shared) return", "", True),
    ],
)
def test_a_barrier_under_a_racing_flag_runs_in_rounds(before, after, in_rounds, tmp_path):
    source = tmp_path / "flag.cu"
    source.write_text(FLAG.replace("BEFORE", before).replace("AFTER", after))
    output = ["--keep", "--keep-dir", tmp_path, "-o", tmp_path / "flag.fatbin"]
    built = build("--target", "opencl", "-fatbin", source, *output)
    assert built.returncode == 0, built.stderr
    assert (b"running_round" in (tmp_path / "flag.opencl.spv").read_bytes()) == in_rounds


def test_cpctl_builds_for_any_opencl_device(tmp_path):
    source = tmp_path / "store.cu"
    source.write_text("__global__ void store(int* out) { *out = 1; }")
    command = ["build", source, "--target", "opencl", "-o", tmp_path / "store"]
    done = run(CPCC.with_name("cpctl"), *command, CP_ADAPTER=None)
    assert done.returncode == 0 and "kernel store" in done.stdout, done.stderr


@pytest.mark.skipif("pvc" not in TARGETS, reason="needs Intel's compiler")
@pytest.mark.parametrize("name", ["together.cu", "messages.cu"])
def test_programs_build_for_an_intel_gpu(name, tmp_path):
    built = build("--target", "pvc", "-c", FOLDER / name, "-o", tmp_path / "program.o")
    assert built.returncode == 0, built.stderr


IMPOSSIBLE = """__device__ void impossible(long* out) {
#if KIND == 1
  *out = (long)malloc(*out);
#elif KIND == 2
  *out = (long)new int;
#elif KIND == 3
  *out = clock64();
#else
  asm("mov.u64 %0, %%globaltimer;" : "=l"(*out));
#endif
}
__global__ void kernel(long* out) { if (REACHED) impossible(out); }
"""


@pytest.mark.parametrize(("kind", "name"), [(1, "malloc"), (2, "new"), (3, "clock64"), (4, "inline PTX")])
def test_what_spirv_lacks_is_refused_by_line(kind, name, tmp_path):
    source = tmp_path / "lacks.cu"
    source.write_text(IMPOSSIBLE)
    options = ["--target", "opencl", f"-DKIND={kind}", "-c", source, "-o", tmp_path / "lacks.o"]
    refused = build(*options, "-DREACHED=1")
    assert refused.returncode != 0 and f"{name} at {source}:{2 * kind + 1}" in refused.stderr
    if kind in (1, 4):
        assert build(*options, "-DREACHED=0").returncode == 0
