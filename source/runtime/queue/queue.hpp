// An in-order queue. Each adapter derives a class from it, and gets only checked, non-empty commands.
#pragma once

#include <functional>
#include <string_view>

#include "runtime/context.hpp"
#include "runtime/queue/activity.hpp"
#include "runtime/queue/host_function.hpp"

namespace cp::runtime {

class CapturedGraph;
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

// A recorded command, which a graph enqueues at each replay.
struct Command {
  std::function<void(Queue&)> enqueue;
  bool is_launch = false;
  bool is_counted = true;  // cp_graph_info_t counts it: it is the user's, not the runtime's.
  bool capturable = true;  // It can be a part of the driver's own graph.
};

class Queue : public OnDevice {
 public:
  using Handle = cp_queue_handle_t;
  Queue(Context& context, uint32_t index);
  ~Queue() override;

  bool recording() const { return recording_.load(std::memory_order_relaxed); }
  // Fails if the queue is recording, or if the caller is a host function.
  void require_running() const {
    require_outside_host_function();
    if (recording()) [[unlikely]]
      refuse_recording();
  }
  void begin_recording();
  std::vector<Command> end_recording();
  // Records the command, or enqueues it if the queue is not recording.
  void submit(Command command);
  Staging& staging();

  // Runs `work`, which enqueues, inside an Activity::Call. All work on an application's queue needs one.
  template <class Work>
  void enqueue(Work work) {
    require_outside_host_function();
    const Activity::Call call(activity_);
    or_drain(work);
  }
  // Runs `work`, which enqueues. After a failure it waits for the queue, so the caller may free its memory.
  template <class Work>
  auto or_drain(Work work) {
    try {
      return work();
    } catch (...) {
      drain_after_failure();
      throw;
    }
  }
  Activity& activity() { return activity_; }
  void call_once(cp_host_function_t function, void* data);

  // The fast path: enqueues a launch that has no flag or extension, and returns 0. Any other result means
  // that nothing was enqueued, and the runtime calls launch(). The function is chosen when the queue's state
  // changes, so that a launch need not test that state.
  using QuickLaunch = int (*)(Queue& queue, Function& function, const cp_launch_desc_t& desc);
  QuickLaunch quick_launch() const { return quick_launch_.load(std::memory_order_relaxed); }
  void update_quick_launch();

  // Whether the application holds the driver's queue, and so may enqueue on it or capture it unseen by libcp.
  bool exposed() const { return exposed_.load(std::memory_order_relaxed); }
  void expose();
  // Called after expose(), each time that the application is about to get the native handle.
  virtual void prepare_handout() {}
  bool is_captured() { return exposed() && is_native_captured(); }
  // If the application is capturing the queue, makes its graph keep `object` and `owner` alive.
  void keep_for_capture(Object& owner, const std::shared_ptr<const void>& object);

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

  virtual void wait() = 0;
  virtual bool is_done() = 0;
  virtual void* native() const { not_implemented("native queues"); }

  // The next three serve InFlight; their defaults suit an adapter whose queues wait when they end.
  // place_marker() returns a marker after the commands so far.
  virtual std::shared_ptr<Marker> place_marker();
  // Like is_done(), but it neither blocks nor disturbs the application; in doubt it is false.
  virtual bool is_surely_done() { return !exposed() && is_done(); }
  // The queue is ending. Either waits for its work and returns null, or returns a marker that outlives it.
  virtual std::shared_ptr<Marker> leave();

 protected:
  static int decline_launch(Queue& /*queue*/, Function& /*function*/, const cp_launch_desc_t& /*desc*/) {
    return 1;
  }
  // Chooses the fast path of a queue that is not recording. An exposed queue's must decline during a capture.
  virtual QuickLaunch choose_quick_launch() const;

  // An adapter overrides these two if the application can capture its queues into a graph.
  virtual bool is_native_captured() { return false; }
  virtual CapturedGraph& captured_graph() { not_implemented("captures"); }

 private:
  using HostCalls = std::list<std::shared_ptr<HostCall>>;

  [[noreturn, gnu::cold]] static void refuse_recording();
  void drain_after_failure() noexcept;
  void end() noexcept override;

  Activity activity_;
  std::atomic<QuickLaunch> quick_launch_ = decline_launch;
  std::atomic<bool> recording_ = false;
  std::atomic<bool> exposed_ = false;
  std::mutex mutex_;
  std::vector<Command> recorded_;
  std::shared_ptr<HostCalls> host_calls_;  // The calls from call_once() that may not have begun.
  std::unique_ptr<Staging> staging_;
};

// Fills rows of host memory, now.
void fill_on_host(const Rows& destination, std::string_view pattern);

}  // namespace cp::runtime
