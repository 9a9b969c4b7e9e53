// Checking what calls return, and owning the handles that they give.
#pragma once

#include <cp/cp.h>

#include <source_location>
#include <string>
#include <utility>
#include <vector>

#include "catch.hpp"

namespace conformance {

using Strings = std::vector<std::string>;
using Where = std::source_location;

std::string enum_name(const char* type, uint32_t value);
std::string last_error();

// Ends the test unless the call succeeded.
void ok(cp_result_t result, Where where = Where::current());

// The same where Catch2's assertions cannot be used: outside a test, or on another thread. It throws.
void must(cp_result_t result);

// Checks that the call failed in this way, with a message that holds each of `parts`.
void fails(cp_result_t result, cp_result_t expected, const Strings& parts = {},
           Where where = Where::current());

// One reference to a handle.
template <class Handle, cp_result_t (*Release)(Handle)>
class Owned {
 public:
  Owned() = default;
  Owned(Owned&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Owned& operator=(Owned other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owned() { reset(); }

  operator Handle() const { return handle_; }
  Handle get() const { return handle_; }
  Handle* out() {
    reset();
    return &handle_;
  }
  void reset() {
    if (handle_) Release(std::exchange(handle_, nullptr));
  }

 private:
  Handle handle_ = nullptr;
};

using Context = Owned<cp_context_handle_t, cpContextRelease>;
using Queue = Owned<cp_queue_handle_t, cpQueueRelease>;
using Event = Owned<cp_event_handle_t, cpEventRelease>;
using Graph = Owned<cp_graph_handle_t, cpGraphRelease>;
using Image = Owned<cp_image_handle_t, cpImageRelease>;
using Program = Owned<cp_program_handle_t, cpProgramRelease>;
using Kernel = Owned<cp_kernel_handle_t, cpKernelRelease>;
using Variable = Owned<cp_variable_handle_t, cpVariableRelease>;

// What a cp...List... function gives.
template <class Item, class Object>
std::vector<Item> listed(cp_result_t (*list)(Object, cp_device_handle_t, uint32_t*, const Item**),
                         std::type_identity_t<Object> object, cp_device_handle_t device,
                         Where where = Where::current()) {
  uint32_t count = 0;
  const Item* items = nullptr;
  ok(list(object, device, &count, &items), where);
  return {items, items + count};
}

}  // namespace conformance
