// An in-order queue. Adapters derive it; what reaches them is checked and not empty.
#pragma once

#include <functional>
#include <string_view>

#include "core/context.hpp"

namespace cp::core {

class Staging;

inline constexpr size_t longest_pattern = 256;

// `height` rows of `width` bytes. A plain range is one row, whose pitch is its width.
struct Rows {
  char* start;
  size_t pitch;
  size_t width;
  size_t height;

  char* row(size_t y) const { return start + y * pitch; }
};

// Something recorded, to be enqueued at each replay.
struct Command {
  std::function<void(Queue&)> enqueue;
  bool is_launch = false;
  bool is_counted = true;  // The user made it, and not the core.
  bool capturable = true;  // It can be a part of the driver's own graph.
};

class Queue : public OnDevice {
 public:
  using Handle = cp_queue_handle_t;
  Queue(Context& context, uint32_t index);
  ~Queue() override;

  bool recording() const { return recording_.load(std::memory_order_relaxed); }
  void require_running() const {
    if (recording()) [[unlikely]]
      refuse_recording();
  }
  void begin_recording();
  std::vector<Command> end_recording();
  // Records the command, or enqueues it if the queue is not recording.
  void submit(Command command);
  Staging& staging();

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

 private:
  [[noreturn, gnu::cold]] static void refuse_recording();

  std::atomic<bool> recording_ = false;
  std::mutex mutex_;
  std::vector<Command> recorded_;
  std::unique_ptr<Staging> staging_;
};

// cpEnqueueCopy, for a variable of `owner`.
void copy_variable(Queue& queue, void* destination, const void* source, size_t size, Program& owner);

// Fills rows of host memory, now.
void fill_on_host(const Rows& destination, std::string_view pattern);

}  // namespace cp::core
