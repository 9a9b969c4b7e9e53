// Division and square roots of `float`, on drivers that can round them correctly and on those that cannot.
#include <bit>
#include <cmath>
#include <random>

#include "rig.hpp"

namespace {

constexpr const char* divides = R"(
  CP_KERNEL void k(float* out, const float* in) {
    const uint64_t i = cp_global_id(0);
    out[3 * i] = in[i] / in[i + 1];
    out[3 * i + 1] = sqrtf(in[i]);
    out[3 * i + 2] = in[i] / 3;
  })";

constexpr const char* divides_vectors = R"(
  kernel void k(global float* out, global const float* in) {
    const size_t i = get_global_id(0);
    const float2 quotients = (float2)in[i] / (float2)(in[i + 1], 3);
    vstore3((float3)(quotients.x, sqrt(vload2(0, in + i)).x, quotients.y), i, out);
  })";

}  // namespace

TEST_CASE_METHOD(Rig, "Division and square roots are rounded correctly", "[language]") {
  constexpr uint32_t count = 1 << 14;
  constexpr uint32_t infinity = 0x7f800000;
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a failure must repeat.
  std::vector<float> values(count + 1);
  for (float& value : values) value = std::bit_cast<float>(static_cast<uint32_t>(random() % infinity));
  const cp::Buffer<float> in(context, values.size());
  queue.write(in, values);

  const cp::Program program = GENERATE(true, false) ? build({source(divides)})
                                                    : build({opencl_c(divides_vectors)}, {"--prec-div=true"});
  const Words results = run(program.kernel("k"), size_t{3} * count, {count / 64, 64}, in);
  size_t wrong = 0;
  for (size_t i = 0; i < results.size(); ++i) {
    const float x = values[i / 3];
    const float exact[] = {x / values[i / 3 + 1], std::sqrt(x), x / 3};
    wrong += results[i] != std::bit_cast<uint32_t>(exact[i % 3]);
  }
  CHECK(wrong == 0);
}

TEST_CASE_METHOD(Rig, "A device that cannot divide exactly refuses, unless less is allowed",
                 "[.no-rounding]") {
  CHECK_FAILS(build({source(divides)}), CP_RESULT_ERROR_UNSUPPORTED, "--prec-div=false");
  CHECK_FAILS(build({opencl_c(divides_vectors)}, {"--prec-sqrt=true"}), CP_RESULT_ERROR_UNSUPPORTED,
              "rounds");
  CHECK_NOTHROW(build({source(divides)}, {"--prec-div=false", "--prec-sqrt=false"}));
  CHECK_NOTHROW(build({opencl_c(divides_vectors)}));
  CHECK_NOTHROW(build({source("CP_KERNEL void k(float* p, int* q) { p[0] *= q[0] / q[1]; }")}));
}
