"""Arithmetic that the table cannot show: constants, promoted arguments and LLVM IR."""

import math
import platform
import re

import libcp
import numpy
import pytest
from devices import device_of, run, values_of

INT_MAX, INT_MIN, ALL = 2**31 - 1, -(2**31), 2**32 - 1


@pytest.mark.parametrize("options", [[], ["-O0"], ["-w", "-std=c++20"], ["-Werror", "-Wno-parentheses"]])
def test_constants_out_of_range_give_what_variables_do(options):
    wanted = {
        "(int)3e9f": INT_MAX,
        "(unsigned)-1.f": 0,
        "(unsigned char)300.f": 44,
        '(int)nan("")': INT_MIN,
        '(int)nanf("")': 0,
        "1u << 33": 0,
        "-8 >> 1 + 31": -1,
        "1ull << -1": 0,
        "mask<32>()": ALL,
        "mask<4>()": 15,
        "named<32>()": ALL,
        "everything": ALL,
        "1u >> 34 - 2": 0,
        "MASK(32)": ALL,
        "n << 32": 0,
        "mask(32)": ALL,
        # An optimiser that takes these for undefined concludes the opposite.
        "(1u << n) == 0": 1,
        "(n >> n) + (n < 32)": 0,
    }
    preamble = """
        #define MASK(n) ((1u << (n)) - 1)
        template <int N> __device__ unsigned mask() { return (1u << N) - 1; }
        template <int N> __device__ unsigned named() { const unsigned m = (1u << N) - 1; return m; }
        __device__ unsigned everything = MASK(32);
        __device__ unsigned mask(int n) { return (1u << n) - 1; }"""
    assert values_of(wanted, device_of("host"), preamble, options) == wanted


def test_arguments_that_nvrtc_finds_ambiguous_are_promoted_as_by_nvcc():
    wanted = {
        "sqrt(n)": math.sqrt(40),
        "fabs(16777217L)": 16777217,
        "fmax(16777217, 3u)": 16777217,
        "fmin(1.f, 0.1)": 0.1,
        "pow(3, 20)": 3**20,
        "fma(1.f, 0.1, 0)": 0.1,
        "ldexp(16777217, 1)": 33554434,
        "lround(16777217)": 16777217,
        "sqrt(2.L)": math.sqrt(2),
        "isnan(n)": 0,
    }
    assert values_of(wanted, device_of("host")) == wanted
    wanted |= {"std::sqrt(n)": math.sqrt(40), "std::pow(x, 0.5 * 2)": -2, "std::llrint(x * 1e30f)": -(2**63)}
    assert (
        values_of(wanted, device_of("host"), "#include <cmath>\n#include <math.h>\n#include <stdlib.h>")
        == wanted
    )


def test_llvm_ir_gets_the_same_results():
    code = """target triple = "nvptx64-nvidia-cuda"
        define ptx_kernel void @k(ptr %out, float %x, i32 %n) {
          %xs = insertelement <2 x float> <float -1.0, float poison>, float %x, i32 1
          %whole = fptoui <2 x float> %xs to <2 x i32>
          %ns = insertelement <2 x i32> <i32 1, i32 poison>, i32 %n, i32 1
          %shifted = lshr <2 x i32> <i32 -1, i32 -1>, %ns
          %byte = call i8 @llvm.fptosi.sat.i8.f32(float %x)
          %own = zext i8 %byte to i32
          store <2 x i32> %whole, ptr %out, align 4
          %second = getelementptr i32, ptr %out, i64 2
          store <2 x i32> %shifted, ptr %second, align 4
          %third = getelementptr i32, ptr %out, i64 4
          store i32 %own, ptr %third
          ret void
        }
        declare i8 @llvm.fptosi.sat.i8.f32(float)
    """
    values = run(libcp.build(code, device_of("host")), numpy.uint32, 5, numpy.float32(1e20), numpy.uint32(33))
    assert values == [0, ALL, INT_MAX, 0, 127]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it reads x86 code")
def test_conversions_and_shifts_are_vectorised():
    source = """__global__ void k(int* out, const float* x, const int* n) {
        out[threadIdx.x] = (int)x[threadIdx.x] << n[threadIdx.x];
    }"""
    program = libcp.build(source, libcp.offline_device("host"), options=["-march=x86-64-v3"])
    code = program.output("assembly").decode()
    assert re.search("vcvttps2dq .*%ymm", code) and re.search("vpsllvd .*%ymm", code)


def test_unoptimised_virtual_calls_and_the_clock():
    preamble = """
        struct Base { __device__ virtual int get() = 0; };
        struct Seven : Base { __device__ int get() override { return 7; } };
        __device__ int ask(Base&& base) { return base.get(); }
        __device__ bool ticks() { for (long long start = clock64(); clock64() == start;) {} return true; }"""
    wanted = {"ask(Seven())": 7, "ticks()": 1}
    assert values_of(wanted, device_of("host"), preamble, ["-O0"]) == wanted


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it reads x86 code")
@pytest.mark.parametrize("options", [[], ["-ffp-contract=fast"]])
def test_operators_fuse_and_rounded_intrinsics_do_not(options):
    def fuses(expression):
        source = f"__global__ void k(float* p) {{ p[0] = {expression}; }}"
        program = libcp.build(source, libcp.offline_device("host"), options=["-march=x86-64-v3", *options])
        return b"vfmadd" in program.output("assembly")

    assert fuses("p[1] * p[2] + p[3]")
    assert not fuses("__fmul_rn(p[1], p[2]) + p[3]")
    assert not fuses("__fadd_rn(p[1] * p[2], p[3])")
