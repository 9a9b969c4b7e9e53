"""gdb stops in a kernel and shows its variables."""

import os
import re
import shutil

import pytest
from programs import build, place, run

pytestmark = pytest.mark.skipif(not shutil.which("gdb"), reason="gdb is not installed")

SUMS = "sums 3140.5 1092.5 7301.5 5253.5"


def at(word):
    return place("stepped.cu", word)


def debug(steps, *program):
    """Returns all that gdb said, and the values that it printed."""
    words = [word for step in ["set breakpoint pending on", *steps] for word in ("-ex", step)]
    _, said = run("gdb", "-nx", "-batch", *words, "--args", *program)
    return said, re.findall(r"^\$\d+ = (.*)$", said, re.MULTILINE)


@pytest.fixture(scope="module")
def stepped(tmp_path_factory):
    return build(tmp_path_factory.mktemp("gdb"), "stepped.cu", "-g")


def test_one_thread_is_followed_across_a_barrier_and_a_shuffle(stepped):
    shown = {
        "index": "69",
        "in[index]": "69",
        "shape": "{count = 128, bias = 0.5}",
        "threadIdx": "{x = 5, y = 0, z = 0}",
        "blockDim.x * gridDim.x": "128",
        "tile[63]": "254",
        "pairs[63]": "{x = 127, y = 17}",
        "block_mark": "101",
        "launches": "41",
        "factor": "2",
        "managed_value": "17",
    }
    steps = [f"break {at('barrier')} if threadIdx.x == 5 && index > 64", "run", "next"]
    steps += [f"print {name}" for name in shown]
    steps += ["step", "next", "next", "print value", "print threadIdx.x", "backtrace 2", "continue"]
    said, values = debug(steps, stepped)
    assert values == [*shown.values(), "456", "5"], said
    assert re.search(r"#0  warp_sum<32> \(value=456\).*\n#1 .* in reverse \(in=", said), said
    assert SUMS in said and "exited normally" in said, said


def test_breakpoints_by_name_come_in_the_order_of_the_threads(stepped):
    steps = ["break reverse", "run", "print blockIdx.x * 64 + threadIdx.x", "continue 70"]
    steps += ["print blockIdx.x * 64 + threadIdx.x", "delete", f"break {at('inlined')}", "continue"]
    steps += ["print result", "print threadIdx.x", "set var result = 1140", "delete", "continue"]
    said, values = debug(steps, stepped)
    assert values == ["0", "70", "140", "6"], said
    assert at("first") in said and "sums 3140.5 1092.5 7301.5 6253.5" in said, said


def test_optimised_code_has_lines(tmp_path):
    program = build(tmp_path, "stepped.cu", "-g", "-O3", "--policy", "reverse:in=stream")
    said, _ = debug([f"tbreak {at('last')}", "run", "backtrace 1", "continue"], program)
    assert re.search(rf"#0 .*reverse .* at \S*{at('last')}", said) and SUMS in said, said


def test_cpctl_runs_source_a_cached_build_and_a_bundle(tmp_path):
    source, bundle, cpctl = tmp_path / "k.cu", tmp_path / "k.bundle", os.environ["CPCTL"]
    source.write_text("__global__ void k(int* out, int n) {\n  int twice = 2 * n;\n  *out = twice;\n}\n")
    assert (
        run(cpctl, "build", source, "--target", "host", "--option=-g", "--emit", "bundle", "-o", bundle)[0]
        == 0
    )
    for code in [[source, "--option=-G"], [source, "--option=-G"], [bundle]]:
        launch = [cpctl, "run", *code, "--arg", "i32[1]", "--arg", "i32:21"]
        said, values = debug(["break k.cu:3", "run", "print twice", "continue"], *launch)
        assert values == ["42"] and "exited normally" in said, said


def test_a_variable_of_another_file_is_the_kernels_own(tmp_path):
    first, second, program = tmp_path / "first.cu", tmp_path / "second.cu", tmp_path / "program"
    first.write_text("__device__ int base = 5, x = 9;\n__device__ int f(int x) {\n  return x + base;\n}\n")
    second.write_text(
        "extern __device__ int base;\n__device__ int f(int);\n__global__ void k() { f(threadIdx.x); }\n"
        "int main() { k<<<1, 4>>>(); return cudaDeviceSynchronize(); }\n"
    )
    assert run(os.environ["CPCC"], "--target", "host", "-g", "-rdc=true", first, second, "-o", program) == (
        0,
        "",
    )
    said, values = debug(["break first.cu:3 if x == 2", "run", "print x", "up", "print base"], program)
    assert values == ["2", "5"], said
