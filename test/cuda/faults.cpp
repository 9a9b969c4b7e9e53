// The cuda adapter when the driver fails.
#include "catch.hpp"
#include "failure.hpp"
#include "stand_in.hpp"

namespace {

int table[4];

constexpr const char* source = R"(
extern __device__ int table[4];
__device__ int scale;
extern "C" __global__ void k(int* out, const int* in) { *out = *in * scale + table[1]; }
)";

void main_job(const cp::Context& context, cp::Device device) {
  const auto image = cp::Image::from_code(source, "job.cu");
  image.register_variable("table", table, CP_VARIABLE_KIND_HOST);
  const cp::Program program(context, image);
  program.build({.devices = {device}, .policies = {"k:in=stream"}});
  const cp::Buffer<int> in(context, 16);
  const cp::Buffer<int> out(context, 16, {nullptr, CP_MEMORY_KIND_PINNED});
  const cp::Queue queue(context, device);
  queue.fill(in, 3);
  queue.write(program.variable("scale"), 2);
  queue.time([&] { queue.launch(program.kernel("k"), {}, out, in); });
  queue.read(out);
}

}  // namespace

TEST_CASE(
    "each driver call fails in turn: the error is the driver's, nothing leaks, and the context still works") {
  const cp::Device device = cp::Device::best();
  const size_t before = stand_in::live_objects();
  size_t failures = 0;
  for (size_t n = 1;; ++n) {
    CAPTURE(n);
    {
      cp::Context context;
      stand_in::fail_call(n, CUDA_ERROR_UNKNOWN);
      const Failure failure = failure_of([&] { main_job(context = cp::Context(device), device); });
      if (stand_in::failure_pending()) break;
      // A few calls are tried again in another way, and then succeed.
      if (failure.result != CP_RESULT_SUCCESS) {
        ++failures;
        CHECK(failure.result == CP_RESULT_ERROR_DRIVER);
        CHECK_THAT(failure.message, contains("999"));
      }
      if (context) CHECK_NOTHROW(main_job(context, device));
    }
    CHECK(stand_in::live_objects() == before);
  }
  stand_in::fail_call(0, CUDA_SUCCESS);
  CHECK(failures >= 15);
}

TEST_CASE("a kernel's fault is a lasting, specific error, and everything can still be released") {
  const size_t before = stand_in::live_objects();
  {
    const cp::Context context(cp::Device::best());
    const cp::Buffer<int> buffer(context, 4);
    const cp::Queue queue(context);
    stand_in::set_lasting_error(CUDA_ERROR_ILLEGAL_ADDRESS);
    CHECK_FAILS(queue.wait(), CP_RESULT_ERROR_DEVICE_FAULT, "700");
    CHECK_FAILS(queue.fill(buffer, 1), CP_RESULT_ERROR_DEVICE_FAULT, "700");
  }
  stand_in::set_lasting_error(CUDA_SUCCESS);
  CHECK(stand_in::live_objects() == before);
}
