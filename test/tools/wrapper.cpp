// <cp/cp.hpp>, built as C++17 and run under the validation layer, which catches a miscounted handle.
#include <atomic>
#include <cp/cp.hpp>
#include <thread>

#include "catch.hpp"

namespace {

constexpr const char* kSource = R"(
#include <cp/kernel.h>
CP_VARIABLE int offset;
CP_EXTERN_VARIABLE int total[2];
CP_KERNEL void scale(int* data, int factor) {
  data[cp_global_id(0)] = data[cp_global_id(0)] * factor + offset + EXTRA;
  cp_atomic_add(&total[1], 1);
}
)";

int offset = 0;
int* total = nullptr;

}  // namespace

TEST_CASE("a kernel runs through the wrapper, and outlives the wrappers that made it") {
  const cp::Context context(cp::Device::best());
  cp::Kernel kernel;
  cp::Variable variable;
  const auto image = cp::Image::from_code(kSource, "scale.cu");
  {
    image.register_variable("offset", offset);
    image.register_managed("total", total, 2);
    const cp::Program program(context, image);
    cp::BuildOptions options;
    options.options = {"-DEXTRA=100"};
    options.variants = {{"streamed", {"scale:data=stream"}}};
    program.build(options);
    const cp::Kernel copy = program.kernel("scale").variant("streamed");
    kernel = copy;
    variable = program.variable_at(&offset);
  }
  const cp::Buffer<int> data(context, 3);
  const cp::Queue queue(context);
  queue.write(data, {1, 2, 3});
  queue.write(variable, 7);
  queue.launch(kernel, {1, 3}, data, 10);
  CHECK(queue.read(data) == std::vector<int>{117, 127, 137});
  CHECK(total[1] == 3);
  CHECK_THROWS_AS(queue.launch(kernel, {1, 3}, data, 10.0), cp::Exception);
  CHECK_THROWS_WITH(queue.write(data, {1, 2, 3, 4}), contains("more values"));
}

TEST_CASE("an exception carries the result and the C message") {
  try {
    cp::Device::offline("no_such_target");
    FAIL("nothing was thrown");
  } catch (const cp::Exception& error) {
    CHECK(error.result() == CP_RESULT_ERROR_NOT_FOUND);
    CHECK_THAT(error.what(), contains("no_such_target"));
  }
  CHECK_THROWS_WITH(cp::Buffer<double>(cp::Context(cp::Device::best()), SIZE_MAX / 4), contains("overflows"));
}

TEST_CASE("a blocking call that fails leaves nothing running") {
  std::atomic<bool> ended = false;
  const cp::Context context(cp::Device::best());
  const cp::Queue queue(context);
  const auto linger = [](void* flag) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    *static_cast<std::atomic<bool>*>(flag) = true;
  };
  cp::check(cpEnqueueHostFunction(queue.get(), linger, &ended));
  int value = 0;
  CHECK_THROWS_WITH(queue.wait_after(cpEnqueueCopy(queue.get(), &value, nullptr, sizeof value)),
                    contains("source"));
  CHECK(ended);
}
