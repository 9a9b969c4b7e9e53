"""--use_fast_math and its parts, static variables and launch bounds, on each target."""

import math
import os
import re

import libcp
import numpy
import pytest
from devices import device_of, run, values_of

RUNNING = ["host", "opencl", "cuda"]
# NVRTC reads these options itself, and takes no host code.
BY_CLANG = [name for name in os.environ.get("CP_OFFLINE_TARGETS", "host").split(",") if name != "sm_90"]
TINY = 2.0**-140  # A denormal float.

SOFTMAX = """
__global__ void k(float* out, const float* in, int n) {
  const float infinity = in[n];
  float top = -infinity, sum = 0;
  int finite = 0, nans = 0;
  for (int i = 0; i < n; ++i) finite += in[i] - in[i] == 0, nans += in[i] != in[i], top = fmaxf(top, in[i]);
  for (int i = 0; i < n; ++i) sum += in[i] > -infinity ? expf(in[i] - top) : 0;
  out[0] = finite, out[1] = nans, out[2] = sum;
}"""


@pytest.mark.parametrize("adapter", RUNNING)
def test_fast_math_keeps_infinities_and_nans(adapter):
    program = libcp.build(SOFTMAX, device_of(adapter), options=["--use_fast_math"])
    values = program.upload(numpy.array([0, 0, -math.inf, math.nan, math.inf], numpy.float32))
    assert run(program, numpy.float32, 3, values, numpy.int32(4)) == [2, 1, 2]


@pytest.mark.parametrize("adapter", RUNNING)
def test_fast_math_keeps_the_order_of_operations(adapter):
    wanted = {"(x + 0x1p30f) - 0x1p30f": 0, "1 / (x * 0 + 0.f) > 0": 1, "1 / (x * 0) < 0": 1}
    assert values_of(wanted, device_of(adapter), options=["--use_fast_math"]) == wanted


@pytest.mark.parametrize("adapter", RUNNING)
@pytest.mark.parametrize(
    ("options", "flushes"),
    [
        ([], False),
        (["--use_fast_math"], True),
        (["-ftz=true"], True),
        (["--ftz=false", "--use_fast_math"], False),
        (["--prec-div=false", "--prec-sqrt=false", "--fmad=true"], False),
    ],
)
def test_only_floats_are_flushed(adapter, options, flushes):
    wanted = {"x * x * 0x1p-100f * 0x1p-42f": 0 if flushes else TINY, "(double)x * 0x1p-1060": -(2.0**-1059)}
    assert values_of(wanted, device_of(adapter), options=options) == wanted


@pytest.mark.parametrize("form", ["source", "binary", "lowered"])
def test_a_kernel_flushes_in_each_form_and_its_neighbour_does_not(form):
    host = device_of("host")
    source = "__global__ void k(float* out, float x) { *out = x * 0x1p-40f; }"
    flushing = libcp.build(source, host, options=["--ftz=true"], policies="k:out=stream")
    if form != "source":
        flushing = libcp.build(flushing.output(form), host)
    programs = (flushing, libcp.build(source, host))
    assert [run(each, numpy.float32, 1, numpy.float32(2.0**-100)) for each in programs] == [[0], [TINY]]


@pytest.mark.parametrize("adapter", RUNNING)
def test_fmad_false_rounds_the_product(adapter):
    wanted = {"(x + 0x1p-12f) * (x - 0x1p-12f) - 4": 0}
    assert values_of(wanted, device_of(adapter), options=["--fmad=false", "--use_fast_math"]) == wanted


def assembly(target, *options):
    source = (
        "__global__ void k(float* p) { p[0] = p[1] * p[2] + p[3]; p[4] = p[5] / p[6]; p[7] = p[8] != p[8]; }"
    )
    return libcp.build(source, libcp.offline_device(target), options=options).output("assembly").decode()


@pytest.mark.parametrize("target", BY_CLANG)
def test_fast_math_is_the_sum_of_its_parts(target):
    parts = assembly(target, "--ftz=true", "--prec-div=false", "--prec-sqrt=false", "--fmad=true")
    assert assembly(target, "--use_fast_math") == parts
    with pytest.raises(libcp.Error, match="ftz"):
        assembly(target, "--ftz=perhaps")


@pytest.mark.skipif("gfx942" not in BY_CLANG, reason="there is no compiler for AMD GPUs")
def test_the_options_reach_amd_code():
    def flush_mode(*options):
        program = libcp.build("__global__ void k() {}", libcp.offline_device("gfx942"), options=options)
        return "preserve-sign" in program.output("lowered").decode()

    assert (flush_mode(), flush_mode("--ftz=true")) == (False, True)
    plain, fast = assembly("gfx942"), assembly("gfx942", "--use_fast_math", "--fmad=false")
    assert "v_div_fixup" in plain and "v_div_fixup" not in fast
    assert "v_cmp_u_f32" in fast and not re.search("v_(fma|mad)", fast)


STATICS = """
static __device__ int hidden;
namespace { __constant__ int nameless = 1; }
void* address(int i) { return i ? &hidden : &nameless; }
__global__ void k(int* out) { *out = hidden + nameless; }"""


@pytest.mark.parametrize("target", BY_CLANG)
def test_a_static_variable_that_host_code_names_has_its_own_name(target):
    program = libcp.build(STATICS, libcp.offline_device(target))
    assert [program.variable(name).size for name in ("hidden", "(anonymous namespace)::nameless")] == [4, 4]


@pytest.mark.parametrize("adapter", ["host", "opencl"])
def test_kernels_see_what_is_written_to_it(adapter):
    program = libcp.build(STATICS, device_of(adapter))
    program.variable("hidden").write(numpy.int32(5))
    program.variable("(anonymous namespace)::nameless").write(numpy.int32(60))
    assert run(program, numpy.int32, 1) == [65]


@pytest.mark.parametrize("adapter", ["host", "cuda"])
def test_launch_bounds_hold(adapter):
    source = """
        template <int A, int B> constexpr int product = A * B;
        __global__ void __launch_bounds__(product<8, 8>, 2) k(int* out) { atomicAdd(out, 1); }"""
    built = libcp.build(source, device_of(adapter))
    for program in (built, libcp.build(built.output("binary"), built.devices)):
        count = program.upload(numpy.zeros(1, numpy.int32))
        program.kernel("k").launch(1, (16, 4), count)
        with pytest.raises(libcp.InvalidLaunch, match="65 threads.* 64"):
            program.kernel("k").launch(1, (13, 5), count)
        assert count.download() == 64
