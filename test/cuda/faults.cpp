// The cuda adapter when the driver fails.
#include "catch.hpp"
#include "failure.hpp"
#include "stand_in.hpp"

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
