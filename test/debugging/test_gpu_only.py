"""Inline PTX is translated or else refused by name and line, and so are NVIDIA's built-ins."""

import os

import pytest
from programs import build, run


def test_common_statements_give_a_gpus_results(tmp_path):
    on_gpu = os.environ.get("CP_ADAPTER") == "cuda"
    program = build(tmp_path, "inline_ptx.cu", target=None if on_gpu else "host")
    assert run(program, adapter="cuda" if on_gpu else "host") == (0, "cudaSuccess\n")


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ('asm("mov.u32 %0, %smid;" : "=r"(n))', "mov.u32 $0, %smid;"),
        ('asm("add.sat.s32 %0, %0, 1;" : "+r"(n))', "add.sat.s32"),
        ('asm("addc.u32 %0, %0, 1;" : "+r"(n))', "addc.u32"),
        ("n = __nvvm_read_ptx_sreg_smid()", "nvvm.read.ptx.sreg.smid"),
    ],
)
def test_the_rest_is_refused_only_if_a_kernel_reaches_it(tmp_path, statement, named):
    source = tmp_path / "k.cu"
    source.write_text(
        f"__device__ int f(int n) {{\n  {statement};\n  return n;\n}}\n"
        "__global__ void k(int* p) { *p = REACHED ? f(*p) : 1; }\n"
    )
    command = [os.environ["CPCTL"], "build", source, "--target", "host"]
    status, said = run(*command, "-DREACHED=1")
    assert status == 1 and "k.cu:2: " in said and named in said, said
    assert run(*command, "-DREACHED=0")[0] == 0
