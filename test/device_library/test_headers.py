"""The headers compile wherever programs include them."""

import os
import re
from pathlib import Path

import pytest
from commands import CPCC, TARGETS, run

HEADERS = Path(__file__).parents[2] / "include/cp/cuda"
FOR_ANY_COMPILER = [
    "cuda_fp16.h",
    "cuda_bf16.h",
    "cuda_fp8.h",
    "cuComplex.h",
    "math_constants.h",
    "hip/hip_fp16.h",
    "hip/hip_bf16.h",
    "hip/hip_bfloat16.h",
    "hip/hip_complex.h",
    "hip/hip_vector_types.h",
    "vector_functions.h",
    "host_defines.h",
]
FOR_KERNELS = [
    "mma.h",
    "cuda_pipeline.h",
    "cooperative_groups/reduce.h",
    "cooperative_groups/memcpy_async.h",
    "hip/hip_cooperative_groups.h",
    "device_launch_parameters.h",
    "sm_61_intrinsics.h",
]
# Names that programs give to macros, and that a header might be tempted to use.
MACROS = "T N M K a b c i k n s u eq lt value type mask lane rank width count group block tile op half"

KERNEL = """
namespace cg = cooperative_groups;
__global__ void kernel(__half* halves, __nv_bfloat162* pairs, float* sums) {
  const auto warps = cg::tiled_partition<64>(cg::this_thread_block());
  atomicAdd(halves, cg::reduce(warps, hexp(halves[1]) / halves[2], cg::plus<__half>()));
  atomicAdd(pairs, __hfma2(pairs[1], pairs[2], pairs[3]) + __float2bfloat162_rn(float(__nv_fp8_e4m3(*sums))));
  nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> totals;
  nvcuda::wmma::fill_fragment(totals, __vaddss4(threadIdx.x, cg::exclusive_scan(cg::coalesced_threads(), 1)));
  nvcuda::wmma::store_matrix_sync(sums, totals, 16, nvcuda::wmma::mem_row_major);
}
"""


def includes(names):
    return "".join(f"#include <{name}>\n" for name in names)


@pytest.mark.parametrize(("compiler", "language", "standard"), [("CC", "c", "c99"), ("CXX", "c++", "c++11")])
def test_types_work_in_plain_c_and_cpp(compiler, language, standard, tmp_path):
    holds = "cuCreal(make_cuDoubleComplex(CUDART_ONE, 2)) == 1 && sizeof(__half2_raw) == 4"
    if language == "c++":
        holds += " && float(half(1.5) * half(3)) == 4.5f && int(nv_bfloat16(257)) == 256"
    (tmp_path / "source").write_text(f"{includes(FOR_ANY_COMPILER)}int main(void) {{ return !({holds}); }}\n")
    options = [f"-x{language}", f"-std={standard}", "-Wall", "-Wextra", "-Werror", "-isystem", HEADERS]
    run(os.environ[compiler], *options, tmp_path / "source", "-o", tmp_path / "program", "-lm")
    run(tmp_path / "program")


@pytest.mark.parametrize("target", [*TARGETS, *(["sm_75"] if "sm_90" in TARGETS else [])])
def test_every_target_builds_them_in_cpp11_beside_plain_macros(target, tmp_path):
    macros = "".join(f"#define {name} @\n" for name in MACROS.split())
    source = "#define CUDA_NO_HALF\n" + macros + includes(FOR_ANY_COMPILER + FOR_KERNELS) + KERNEL
    (tmp_path / "all.cu").write_text(source)
    output = run(CPCC, "--target", target, "-std=c++11", "-c", tmp_path / "all.cu", "-o", tmp_path / "all.o")
    assert ".h:" not in output  # No header gives a warning.


def test_types_are_mangled_as_cudas(tmp_path):
    source = (
        includes(["cuda_fp8.h"])
        + "void f(half, half2, nv_bfloat16, nv_bfloat162, __half_raw, __nv_fp8_e4m3) {}"
    )
    (tmp_path / "f.cpp").write_text(source)
    code = run(os.environ["CXX"], "-isystem", HEADERS, "-S", tmp_path / "f.cpp", "-o", "-")
    assert re.search(
        r"^_Z1f6__half7__half213__nv_bfloat1614__nv_bfloat16210__half_raw13__nv_fp8_e4m3:", code, re.M
    )
