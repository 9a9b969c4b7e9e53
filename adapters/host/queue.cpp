// Queues and events: each queue has a thread that runs its commands, with the pool's help.
#include "runtime/queue/queue.hpp"

#include <chrono>
#include <cstring>

#include "pool.hpp"
#include "runtime.hpp"
#include "runtime/program/kernel.hpp"
#include "runtime/queue/event.hpp"
#include "streaming.hpp"

namespace cp::host {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t transfer_grain = size_t{1} << 20;

// What an event and the commands that signal or await it share.
class Signal {
 public:
  void set() {
    const std::scoped_lock lock(mutex_);
    time_ = Clock::now();
    changed_.notify_all();
  }
  Clock::time_point wait() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return time_.has_value(); });
    return *time_;
  }
  bool is_set() {
    const std::scoped_lock lock(mutex_);
    return time_.has_value();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Clock::time_point> time_;
};

class Event final : public runtime::Event {
 public:
  Event(runtime::Context& context, uint32_t index, cp_event_flags_t flags, Runtime& runtime)
      : runtime::Event(context, index, flags), runtime(runtime) {}

  void wait() override {
    signal->wait();
    runtime.require_healthy();
  }
  bool is_done() override {
    const bool done = signal->is_set();
    runtime.require_healthy();
    return done;
  }
  double seconds_since(runtime::Event& start) override {
    return std::chrono::duration<double>(signal->wait() - static_cast<Event&>(start).signal->wait()).count();
  }

  Runtime& runtime;
  const std::shared_ptr<Signal> signal = std::make_shared<Signal>();
};

struct alignas(64) ArgumentLine {
  std::array<char, 64> bytes;
};

std::vector<ArgumentLine> pack(const build::KernelInfo& kernel, const cp_launch_desc_t& desc) {
  size_t size = 0;
  for (const auto& parameter : kernel.parameters)
    size = std::max<size_t>(size, parameter.offset + parameter.size);
  std::vector<ArgumentLine> lines(size / sizeof(ArgumentLine) + 1);
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    std::memcpy(reinterpret_cast<char*>(lines.data()) + kernel.parameters[i].offset, desc.arguments[i],
                kernel.parameters[i].size);
  }
  return lines;
}

// Runs `work(x, y, width, height)` over the rows in parallel. A single row is cut at multiples of `unit`.
template <class Work>
void for_pieces(const runtime::Rows& rows, size_t unit, Work work) {
  if (rows.height == 1) {
    Pool::get().run(rows.width / unit, transfer_grain / unit,
                    [&](uint64_t first, uint64_t end) { work(first * unit, 0, (end - first) * unit, 1); });
  } else {
    Pool::get().run(rows.height, transfer_grain / rows.width + 1,
                    [&](uint64_t first, uint64_t end) { work(0, first, rows.width, end - first); });
  }
}

class Queue final : public runtime::Queue {
 public:
  Queue(runtime::Context& context, uint32_t index, Runtime& runtime)
      : runtime::Queue(context, index), runtime_(runtime), thread_(start_thread([this] { serve(); })) {}

  ~Queue() override {
    {
      const std::scoped_lock lock(mutex_);
      closing_ = true;
    }
    posted_.notify_one();
    thread_.join();
  }

  void launch(runtime::Function& function, const cp_launch_desc_t& desc) override {
    runtime::require_fit(device(), function, desc);
    const cpu::Launch shape{{desc.grid.x, desc.grid.y, desc.grid.z},
                            {desc.block.x, desc.block.y, desc.block.z},
                            desc.shared_bytes,
                            nullptr,
                            Pool::hand_over};
    const bool cooperative = desc.flags & CP_LAUNCH_COOPERATIVE;
    push([launch = shape, cooperative, &entry = static_cast<Function&>(function).entry,
          arguments = pack(*function.info, desc)]() mutable {
      launch.arguments = arguments.data();
      const uint64_t blocks = uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2];
      const Pool::Work work = [&](uint64_t first, uint64_t end) { entry.run(launch, first, end); };
      if (cooperative) return Pool::run_together(blocks, work);
      // A debugger would otherwise jump between blocks at each step.
      entry.is_being_debugged() ? Pool::get().run_in_order(blocks, work) : Pool::get().run(blocks, 1, work);
    });
  }

  void copy(const runtime::Rows& to, const runtime::Rows& from) override {
    push([to, from, streamed = outgrows_cache(to)] {
      for_pieces(to, 1, [&](size_t x, size_t y, size_t width, size_t height) {
        for (size_t row = y; row < y + height; ++row) {
          if (streamed) {
            copy_streaming(to.row(row) + x, from.row(row) + x, width);
          } else {
            std::memcpy(to.row(row) + x, from.row(row) + x, width);
          }
        }
      });
    });
  }

  void fill(const runtime::Rows& to, std::string_view pattern) override {
    push([to, pattern = std::string(pattern), streamed = outgrows_cache(to)] {
      for_pieces(to, pattern.size(), [&](size_t x, size_t y, size_t width, size_t height) {
        (streamed ? fill_streaming : runtime::fill_on_host)({to.row(y) + x, to.pitch, width, height},
                                                            pattern);
      });
    });
  }

  void prefetch(const void* pointer, size_t size, const runtime::Device* /*location*/) override {
    push([=] { populate(pointer, size); });
  }

  void call(cp_host_function_t function, void* data) override {
    push([=] { function(data); });
  }

  runtime::Event& record(cp_event_flags_t flags) override {
    auto event = runtime::Ref<Event>::make(context(), index(), flags, runtime_);
    push([signal = event->signal] { signal->set(); }, true);
    return event.detach();
  }

  void wait_for(runtime::Event& event) override {
    const auto& awaited = static_cast<Event&>(event);
    push([signal = awaited.signal, &source = awaited.runtime] {
      signal->wait();
      source.require_healthy();
    });
  }

  void wait() override {
    std::unique_lock lock(mutex_);
    progressed_.wait(lock, [&, goal = submitted_] { return completed_ >= goal; });
    runtime_.require_healthy();
  }

  bool is_done() override {
    const std::scoped_lock lock(mutex_);
    runtime_.require_healthy();
    return completed_ == submitted_;
  }

 private:
  struct Command {
    std::function<void()> work;
    bool is_signal;  // It runs even after a fault, so that nothing waits for ever.
  };

  void push(std::function<void()> work, bool is_signal = false) {
    runtime_.require_healthy();
    {
      const std::scoped_lock lock(mutex_);
      commands_.push_back({std::move(work), is_signal});
      ++submitted_;
    }
    posted_.notify_one();
  }

  // Takes the command, so that what it holds is released before it counts as completed.
  void perform(Command command) noexcept {  // NOLINT(performance-unnecessary-value-param)
    try {
      if (command.is_signal || !runtime_.faulted()) command.work();
    } catch (...) {
      report_exception([&](cp_result_t code, const char* message) {
        runtime_.set_fault(code, message);
        return code;
      });
    }
  }

  void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      posted_.wait(lock, [&] { return closing_ || !commands_.empty(); });
      if (commands_.empty()) return;
      Command command = std::move(commands_.front());
      commands_.pop_front();
      const bool instant = command.is_signal;
      // An event is set under the lock, so that whoever sees it complete also sees the queue past it.
      if (!instant) lock.unlock();
      perform(std::move(command));
      if (!instant) lock.lock();
      ++completed_;
      progressed_.notify_all();
    }
  }

  Runtime& runtime_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable progressed_;
  std::deque<Command> commands_;
  uint64_t submitted_ = 0;
  uint64_t completed_ = 0;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace

runtime::Queue& Runtime::create_queue(runtime::Context& context, uint32_t index) {
  return *new Queue(context, index, *this);
}

}  // namespace cp::host
