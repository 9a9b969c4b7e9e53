// What the adapter must keep from Intel's own driver, which runs here with no GPU and executes nothing.
#include "rig.hpp"

TEST_CASE_METHOD(Rig, "An offset that Intel's driver would cut to 32 bits is refused", "[.][intel]") {
  const cp::Kernel kernel =
      build({opencl_c("kernel void k(global ulong* out) { *out = get_global_id(1); }")}).kernel("k");
  const cp::Buffer<uint64_t> out(context, 1);
  cp_launch_offset_t offset{nullptr, CP_EXTENSION_LAUNCH_OFFSET, 0, UINT32_MAX};
  CHECK_NOTHROW(queue.launch(kernel, {1, 1, 0, 0, &offset}, out));
  ++offset.y;
  CHECK_FAILS(queue.launch(kernel, {1, 1, 0, 0, &offset}, out), CP_RESULT_ERROR_INVALID_LAUNCH, "32 bits");
}
