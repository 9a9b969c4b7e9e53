// Queues are immediate command lists, and events are the driver's.
#include "level_zero/queue.hpp"

#include <unistd.h>

#include <functional>
#include <optional>

#include "level_zero/module.hpp"
#include "level_zero/transfer.hpp"
#include "runtime/program/kernel.hpp"
#include "runtime/queue/event.hpp"
#include "runtime/queue/host_thread.hpp"

namespace cp::level_zero {
namespace {

class Event final : public runtime::Event {
 public:
  // `recorded` is a time at which the event had not completed.
  Event(runtime::Context& context, uint32_t index, cp_event_flags_t flags, std::shared_ptr<Signal> signal,
        Timekeeper& keeper, std::chrono::steady_clock::time_point recorded)
      : runtime::Event(context, index, flags), signal_(std::move(signal)) {
    if (timed()) moment_.emplace(signal_, keeper, recorded);
  }

  const std::shared_ptr<Signal>& signal() const { return signal_; }

  void wait() override {
    signal_->wait();
    signal_->require_no_failure();
    messages().deliver();
  }

  bool is_done() override {
    if (!signal_->is_done()) return false;
    signal_->require_no_failure();
    messages().deliver();
    return true;
  }

  void* native() const override {
    Backlog::flush_up_to(*signal_);
    return signal_->handle();
  }

  double seconds_since(runtime::Event& start) override {
    return moment_->seconds_since(*static_cast<Event&>(start).moment_,
                                  static_cast<Device&>(device()).facts());
  }

 private:
  spirv::Messages& messages() { return static_cast<Runtime&>(*context().runtime(index())).messages(); }

  std::shared_ptr<Signal> signal_;
  std::optional<Moment> moment_;
};

// Level Zero has no host commands. The list pauses, and a thread runs the function and lets it go on.
struct PausedCall {
  void operator()() const {
    std::exception_ptr failure;
    try {
      pause.stopped->wait();
      pause.stopped->require_no_failure();
      runtime->messages().deliver();
      function();
      if (pause.resume->was_forced()) runtime->move_managed_to_device();
    } catch (...) {
      failure = std::current_exception();
    }
    list->resume(pause, failure);
  }

  Runtime* runtime = nullptr;
  CommandList* list = nullptr;
  std::function<void()> function;
  CommandList::Pause pause;
};

class Queue final : public runtime::Queue {
 public:
  Queue(runtime::Context& context, uint32_t index, Runtime& runtime, std::shared_ptr<CommandList> list)
      : runtime::Queue(context, index),
        runtime_(runtime),
        owner_(std::move(list)),
        list_(*owner_),
        transfers_(runtime, context.memory(), list_) {}

  ~Queue() override {
    runtime::finish("releasing a queue", [&] {
      if (!list_.is_done()) list_.wait();
    });
    runtime_.messages().print();
  }

  // The driver checks few of a launch's limits.
  void launch(runtime::Function& function, const cp_launch_desc_t& desc) override {
    runtime::require_fit(device(), function, desc);
    auto& own = static_cast<Function&>(function);
    if (!(desc.flags & CP_LAUNCH_COOPERATIVE)) return own.launch(list_, desc);
    // Intel's driver takes no other kernel, and so no copy, on a list that has had a cooperative one.
    cooperates_.run(
        [&] { cooperative_.emplace(runtime_.context(), runtime_.device(), runtime_.events(), nullptr); });
    cooperative_->wait_for(list_.mark(false));
    own.launch(*cooperative_, desc);
    list_.wait_for(cooperative_->mark(false));
  }

  void copy(const runtime::Rows& to, const runtime::Rows& from) override { transfers_.copy(to, from); }
  void fill(const runtime::Rows& to, std::string_view pattern) override { transfers_.fill(to, pattern); }

  void prefetch(const void* pointer, size_t size, const runtime::Device* location) override {
    if (runtime_.is_pinned_managed(pointer)) return;
    if (!location) return prefetch_to_host(pointer, size);
    const auto command = [=](ze_command_list_handle_t list) {
      return ze.CommandListAppendMemoryPrefetch(list, pointer, size);
    };
    if (location == &device()) return list_.append("prefetching", command, {});
    // The driver prefetches only to a list's own device. That device's engine may be waiting for this queue,
    // so the queue does not wait for it.
    pause_for([=, this] {
      runtime_.service_list(*static_cast<const Device*>(location)).append("prefetching", command, {});
    });
  }

  void call(cp_host_function_t function, void* data) override {
    pause_for([=] { function(data); });
  }

  runtime::Event& record(cp_event_flags_t flags) override {
    const auto now = std::chrono::steady_clock::now();
    return *new Event(context(), index(), flags, list_.mark(flags & CP_EVENT_TIMED), runtime_.timekeeper(),
                      now);
  }

  // The application may use managed memory until it signals an event of its own, so that wait is like a host
  // function.
  void wait_for(runtime::Event& event) override {
    const std::shared_ptr<Signal>& signal = static_cast<Event&>(event).signal();
    if (signal->is_imported() && !runtime_.moving_allocations().empty() && !signal->is_done())
      return pause_for([signal] { signal->wait(); });
    list_.wait_for(signal);
  }

  void wait() override {
    list_.wait();
    runtime_.messages().deliver();
  }

  bool is_done() override {
    const bool done = list_.is_done();
    if (done) runtime_.messages().deliver();
    return done;
  }

  void* native() const override { return list_.share(); }
  CommandList& commands() { return list_; }

 private:
  // Shared memory comes to the host when the host reads it. Where that would take the whole allocation away
  // from the kernels of other queues, it is left to the host's first real access.
  void prefetch_to_host(const void* pointer, size_t size) {
    if (runtime_.device().moves_shared_memory_by_command()) return;
    pause_for([=] {
      const auto page = static_cast<size_t>(getpagesize());
      for (size_t at = 0; at < size; at += page)
        static_cast<void>(static_cast<const volatile char*>(pointer)[at] + 0);
    });
  }

  void pause_for(std::function<void()> function) {
    host_.add([&](PausedCall& call) { call = {&runtime_, &list_, std::move(function), list_.pause()}; });
  }

  Runtime& runtime_;
  std::shared_ptr<CommandList> owner_;
  CommandList& list_;
  Once cooperates_;
  std::optional<CommandList> cooperative_;
  Transfers transfers_;
  runtime::HostThread<PausedCall> host_;
};

}  // namespace

CommandList& commands_of(runtime::Queue& queue) { return static_cast<Queue&>(queue).commands(); }

runtime::Queue& Runtime::create_queue(runtime::Context& context, uint32_t index) {
  return *new Queue(context, index, *this, make_list(nullptr));
}

runtime::Queue& Runtime::create_urgent_queue(runtime::Context& context, uint32_t index,
                                             uint32_t /*priority*/) {
  return *new Queue(context, index, *this, make_list(nullptr, true));
}

// Level Zero has no default list, so libcp keeps one, which orders all the queues that imported NULL.
runtime::Queue& Runtime::import_queue(runtime::Context& context, uint32_t index, void* native) {
  if (native)
    return *new Queue(context, index, *this, make_list(static_cast<ze_command_list_handle_t>(native)));
  std::unique_lock lock(mutex_);
  std::shared_ptr<CommandList> list = default_list_.lock();
  if (!list) default_list_ = list = make_list(nullptr);
  lock.unlock();
  return *new Queue(context, index, *this, std::move(list));
}

runtime::Event& Runtime::import_event(runtime::Context& context, uint32_t index, void* native,
                                      cp_event_flags_t flags) {
  return *new Event(context, index, flags, std::make_shared<Signal>(static_cast<ze_event_handle_t>(native)),
                    timekeeper_, start_of_process());
}

}  // namespace cp::level_zero
