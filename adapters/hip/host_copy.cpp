#include "host_copy.hpp"

#include <cstring>

namespace cp::gpu {
namespace {

// Registered memory may have a second address for the device, which the host cannot use.
bool is_pinned_or_managed(const void* pointer) {
  const hip::PointerAttributes attributes = attributes_of(pointer);
  return (attributes.is_managed || attributes.type == hip::host_memory) && attributes.host_pointer == pointer;
}

struct HostCopy {
  runtime::Rows to;
  runtime::Rows from;

  static void run_and_delete(void* self) {
    const std::unique_ptr<HostCopy> copy(static_cast<HostCopy*>(self));
    for (size_t y = 0; y < copy->to.height; ++y)
      std::memcpy(copy->to.row(y), copy->from.row(y), copy->to.width);
  }
};

}  // namespace

bool is_host_copy(const void* to, const void* from) {
  return is_pinned_or_managed(to) && is_pinned_or_managed(from);
}

Result enqueue_host_copy(DriverStream stream, const runtime::Rows& to, const runtime::Rows& from) {
  auto* const copy = new HostCopy{to, from};
  const Result result = api.launch_host_function(stream, HostCopy::run_and_delete, copy);
  if (result != success) delete copy;
  return result;
}

}  // namespace cp::gpu
