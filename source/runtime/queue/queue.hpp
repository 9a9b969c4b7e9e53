// An in-order queue. Adapters derive it; what reaches them is checked and not empty.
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

// Something recorded, to be enqueued at each replay.
struct Command {
  std::function<void(Queue&)> enqueue;
  bool is_launch = false;
  bool is_counted = true;  // The user made it, and not the runtime.
  bool capturable = true;  // It can be a part of the driver's own graph.
};

class Queue : public OnDevice {
 public:
  using Handle = cp_queue_handle_t;
  Queue(Context& context, uint32_t index);
  ~Queue() override;

  bool recording() const { return recording_.load(std::memory_order_relaxed); }
  // For a call that cannot be recorded, nor made by a host function.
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

  // All work enters a queue of the application's through this, or while an Activity::Call lasts.
  template <class Work>
  void enqueue(Work work) {
    require_outside_host_function();
    const Activity::Call call(activity_);
    or_drain(work);
  }
  // Runs `work`, which enqueues. If it fails halfway this waits for the queue, so that the caller may free
  // the memory that it passed.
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

  // Enqueues a launch that has no flag or extension, and returns 0. After any other result nothing was
  // enqueued, and the runtime takes the long way, through launch(). Which function suits the queue is worked
  // out when its state changes, so that a launch need not.
  using QuickLaunch = int (*)(Queue& queue, Function& function, const cp_launch_desc_t& desc);
  QuickLaunch quick_launch() const { return quick_launch_.load(std::memory_order_relaxed); }
  void update_quick_launch();

  // The application has the driver's queue, so it may enqueue on it or capture it without libcp's knowledge.
  bool exposed() const { return exposed_.load(std::memory_order_relaxed); }
  void expose();
  bool is_captured() { return exposed() && is_native_captured(); }
  // If the application is capturing the queue, its graph keeps `object`, and the `owner` that this needs.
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

  // For the context's InFlight. The defaults suit any adapter whose queues wait when they end.
  // A marker after the commands so far.
  virtual std::shared_ptr<Marker> place_marker();
  // Like is_done(), but it neither blocks nor disturbs the application; in doubt it is false.
  virtual bool is_surely_done() { return !exposed() && is_done(); }
  // The queue is ending. Either waits for its work and returns null, or returns a marker that outlives it.
  virtual std::shared_ptr<Marker> leave();

 protected:
  static int decline_launch(Queue& /*queue*/, Function& /*function*/, const cp_launch_desc_t& /*desc*/) {
    return 1;
  }
  // For a queue that is not recording. If it is exposed, the function must decline while it is captured.
  virtual QuickLaunch choose_quick_launch() const;

  // For a driver whose queues the application can capture into a graph.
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
  std::shared_ptr<HostCalls> host_calls_;  // Those of call_once() that may not have begun.
  std::unique_ptr<Staging> staging_;
};

// Fills rows of host memory, now.
void fill_on_host(const Rows& destination, std::string_view pattern);

}  // namespace cp::runtime
