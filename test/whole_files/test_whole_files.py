"""Source builds for every target as people save it: with standard headers, host code and plain macros."""

import os
import re
import string
import subprocess
from pathlib import Path

import pytest

BIN = Path(os.environ["CP_TEST_BUILD"]) / "bin"
TARGETS = os.environ["CP_TEST_TARGETS"].split(",")
ADAPTER = os.environ.get("CP_ADAPTER", "host")
on_every_target = pytest.mark.parametrize("target", TARGETS)
on_nvidia = pytest.mark.skipif("sm_90" not in TARGETS, reason="needs the cuda adapter")

PROGRAM = """
#include <cstdint>
#include <math.h>
#include <stdio.h>
#include <vector>

static __constant__ float weights[4];
template <class T> __global__ void scale(T* data, uint32_t n) { data[n] *= std::sqrt(weights[n]); }

int main() {
  std::vector<float> values(4);
  float* data;
  cudaMalloc(&data, 16);
  cudaMemcpyToSymbol(weights, values.data(), 16);
  scale<<<1, 1>>>(data, 2);
  printf("%s\\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
"""


def run(*command, **variables):
    return subprocess.run(
        list(map(str, command)),
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )


@pytest.fixture
def build(tmp_path):
    def build(text, target, *options, name="k.cu", fails=False):
        (tmp_path / name).write_text(text)
        done = run(BIN / "cpctl", "build", tmp_path / name, "--target", target, *options)
        assert (done.returncode != 0) == fails, done.stdout
        return done.stdout

    return build


@on_every_target
def test_a_program_gives_its_kernels_and_no_variable_of_a_header(build, target):
    report = build(PROGRAM, target, "--policy", "scale:data=stream")
    assert "kernel scale<float>" in report
    assert re.findall(r"operand @(\w+)", report) in ([], ["weights"])


@on_every_target
def test_a_hip_program_does_too(build, target):
    text = "#include <hip/hip_runtime.h>\n" + PROGRAM.replace("cuda", "hip")
    assert "kernel scale<float>" in build(text, target, name="k.hip")


@on_every_target
def test_macros_may_have_plain_names(build, target):
    # Defined in the file, since the vendors' own headers come before it and are not so careful.
    names = (
        "N Flags Order Scope Word d i p data count value word order scope type heap flag load store add old"
    )
    text = "".join(f"#define {name} @\n" for name in names.split())
    text += """#include <cp/kernel.h>
    CP_KERNEL void k(CP_GLOBAL T* out, CP_GLOBAL uint32_t* ready) {
      cp_store<CP_ACCESS_STREAM>(out + cp_global_id(0), 4);
      cp_signal(ready, cp_atomic_add(ready, 1u));
    }"""
    assert "kernel k" in build(text, target, "-DT=float")


def test_libcps_own_language_takes_them_as_options_too(build):
    words = "value mask lane width size count type result sum high low bits scope order builtin mode name"
    names = [*sorted(set(string.ascii_letters) - set("xyzw")), *words.split()]
    assert "kernel go" in build("__global__ void go() {}", "host", *(f"-D{name}=@" for name in names))


@on_every_target
def test_an_error_is_the_files_own(build, target):
    message = build(PROGRAM.replace("data[n]", "data[m]"), target, fails=True)
    assert re.search(r"k\.cu:8:\d+: error: use of undeclared identifier 'm'", message)
    assert message.count("error:") == 1


@on_every_target
def test_bare_code_is_not_blamed_for_the_standard_headers(build, target):
    # <math.h> has a function of this name.
    message = build(
        "__device__ int signgam; __global__ void k(int* p) { *p = signgam + m; }", target, fails=True
    )
    assert len(re.findall(r"k\.cu[:(][\d:)]+ error", message)) == 1


@on_every_target
def test_textures_are_nvidias_alone(build, target):
    text = """#include <cmath>
    __global__ void k(float4* out, unsigned long long t) { *out = tex2D<float4>(t, 1, 2); }"""
    message = build(text, target, "--option=--language=cuda", fails=target != "sm_90")
    assert re.search("kernel k" if target == "sm_90" else r"k\.cu:2:\d+: error: 'tex2D.*only NVIDIA", message)


@on_every_target
def test_a_project_may_have_its_own_max_and_vector_types(build, target, tmp_path):
    (tmp_path / "vector_types.h").write_text("#error the project's own")
    text = "int max(int a, int b) { return a > b ? a : b; }\n" + PROGRAM
    assert "kernel scale<float>" in build(text, target, f"-I{tmp_path}", "--option=--language=cuda")


def test_the_host_has_the_rare_mathematics(tmp_path):
    (tmp_path / "k.cu").write_text("""#include <cmath>
    __global__ void k(double* out, float two) {
      const float sides[] = {1, two, two};
      out[0] = normf(3, sides), out[1] = round(100 * j0f(two));
      out[2] = round(100 * yn(2, two)), out[3] = __isnanf(two);
    }""")
    arguments = ["--block", "1", "--arg", "f64[4]", "--arg", "f32:2", "--print", "0"]
    said = run(BIN / "cpctl", "run", tmp_path / "k.cu", *arguments, CP_ADAPTER="host").stdout
    assert re.search(r"3\s+22\s+-62\s+0", said), said


@on_every_target
def test_a_long_shift_is_mended_quietly_and_beside_pragmas(build, target):
    text = """#include <iostream>
    #define ROUNDS 4
    template <int N> __device__ unsigned ones() { return (1u << N) - 1; }
    __global__ void k(unsigned* out, const unsigned* in) {
    #pragma unroll ROUNDS
      for (int i = 0; i < 4; ++i) out[i] = in[i] & ones<32>();
    }"""
    report = build(text, target, "--option=--language=cuda", "--option=-w")
    assert re.search(r"\(in\): \d+ load", report)  # With any other value the optimiser drops the load.
    assert "warning" not in report


def test_a_wrong_language_is_named(build):
    assert "takes cuda or hip, not 'c'" in build(PROGRAM, "host", "--option=--language=c", fails=True)


@on_nvidia
@pytest.mark.parametrize(
    ("options", "instructions"),
    [
        ([], "sqrt.rn.f32 div.rn.f32 fma.rn.f32 ld.global.nc.v4"),
        (["--use_fast_math"], "sqrt.approx.ftz.f32 div.approx.ftz.f32 sin.approx.ftz.f32"),
        (["--prec-div=false", "--fmad=false"], "sqrt.rn.f32 div.full.f32 mul.rn.f32"),
    ],
)
def test_nvidia_gets_the_arithmetic_that_nvcc_gives(build, options, instructions):
    text = """__global__ void k(float* out, const float4* in) {
      const float4 v = __ldg(in);
      out[0] = sqrtf(v.x), out[1] = v.y / v.z, out[2] = v.x * v.y + v.w, out[3] = sinf(v.w);
    }"""
    given = [f"--option={option}" for option in ["--language=cuda", *options]]
    code = build(text, "sm_90", *given, "--emit", "lowered", "-o", "-")
    assert [instruction for instruction in instructions.split() if instruction not in code] == []


@on_nvidia
@pytest.mark.parametrize(
    ("statement", "instruction"),
    [
        ("out[0] = __int2float_rz(n);", "cvt.rz.f32.s32"),
        ("*(double*)out = __ull2double_rz(n);", "cvt.rz.f64.u64"),
        ("*(short*)out = in->x;", "cvt.rzi.s32.f32"),
        ("for (int i = 0; i < n; ++i) *out += product(in[i], *in);", "ld.global.nc.v2"),
        ('asm("mov.u32 %0, %laneid;" : "=r"(n)); out[n] = 1;', "%laneid"),
        ("float v; if (threadIdx.x == 0) v = atomicAdd(out, 1); out[n] = __shfl_sync(~0u, v, 0);", "@%p"),
    ],
)
def test_nvidia_gets_the_instruction_that_nvcc_gives(build, statement, instruction):
    text = f"""__device__ float product(float2 a, float2 b) {{ return a.x * b.x + a.y * b.y; }}
    __global__ void k(float* __restrict__ out, const float2* __restrict__ in, int n) {{ {statement} }}"""
    assert instruction in build(text, "sm_90", "--option=--language=cuda", "--emit", "lowered", "-o", "-")


@on_every_target
def test_host_code_may_launch_another_files_kernel(build, target):
    text = "__global__ void other();\n__global__ void k() {}\nint main() { other<<<1, 1>>>(); }"
    assert "kernel k" in build(text, target)


@on_nvidia
def test_a_bundle_for_an_older_gpu_is_built_again_for_a_newer(build, tmp_path):
    build(PROGRAM, "sm_80,sm_89,sm_86", "--emit", "bundle", "-o", tmp_path / "old")
    again = run(BIN / "cpctl", "build", tmp_path / "old", "--target", "sm_90", "--emit", "lowered", "-o", "-")
    assert ".target sm_89" in again.stdout
    assert (
        "nothing that runs on sm_75"
        in run(BIN / "cpctl", "build", tmp_path / "old", "--target", "sm_75").stdout
    )


def test_kernels_print_and_assert(tmp_path):
    (tmp_path / "k.cu").write_text("""
    __global__ void say(int n) {
      if (threadIdx.x == 1) printf("%d %5.2f %s %llx %c\\n", n, 1.5f, "text", 1ull << 40, 'z');
      assert(n < 2);
    }
    int main() {
      for (int n = 1; n <= 2; ++n) {
        say<<<1, 2>>>(n);
        printf("%s\\n", cudaGetErrorName(cudaDeviceSynchronize()));
      }
    }""")
    target = ["--target", ADAPTER] if ADAPTER in ("host", "opencl") else []
    assert run(BIN / "cpcc", *target, tmp_path / "k.cu", "-o", tmp_path / "k").stdout == ""
    said = run(tmp_path / "k", CP_ADAPTER=ADAPTER).stdout
    assert said.startswith("1  1.50 text 10000000000 z\n")
    assert re.findall(r"^cuda\w+", said, re.MULTILINE) == ["cudaSuccess", "cudaErrorAssert"]
    assert re.search(r"k\.cu:4: .*n < 2", said)
