// An in-order queue. Adapters derive it; what reaches them is checked and not empty.
#pragma once

#include <string_view>

#include "core/context.hpp"

namespace cp::core {

// `height` rows of `width` bytes. A plain range is one row, whose pitch is its width.
struct Rows {
  char* start;
  size_t pitch;
  size_t width;
  size_t height;

  char* row(size_t y) const { return start + y * pitch; }
};

class Queue : public OnDevice {
 public:
  using Handle = cp_queue_handle_t;
  using OnDevice::OnDevice;

  virtual void launch(Function& function, const cp_launch_desc_t& desc) = 0;
  virtual void copy(const Rows& destination, const Rows& source) = 0;
  // The pattern is as short as can be, and divides the width.
  virtual void fill(const Rows& destination, std::string_view pattern) = 0;
  virtual void prefetch(const void* /*pointer*/, size_t /*size*/, const Device* /*location*/) {
    not_implemented("prefetch");
  }
  virtual void call(cp_host_function_t function, void* data) = 0;

  // Returns one reference.
  virtual Event& record(cp_event_flags_t flags) = 0;
  virtual void wait_for(Event& event) = 0;

  // Keeps a program's variables alive through the commands so far, where its Module does not wait for them.
  virtual void hold(Program& /*program*/) {}

  virtual void wait() = 0;
  virtual bool is_done() = 0;
  virtual void* native() const { not_implemented("native queues"); }
};

// cpEnqueueCopy, for the core's own use.
void copy_range(Queue& queue, void* destination, const void* source, size_t size);

// Fills rows of host memory, now.
void fill_on_host(const Rows& destination, std::string_view pattern);

}  // namespace cp::core
