// Queues are in-order command queues, and events are markers in them.
#include "opencl/queue.hpp"

#include <chrono>

#include "opencl/module.hpp"
#include "opencl/outcomes.hpp"
#include "runtime/program/kernel.hpp"
#include "runtime/queue/event.hpp"
#include "runtime/queue/host_thread.hpp"
#include "runtime/transfer/doubling.hpp"

namespace cp::opencl {
namespace {

Owned<cl_event> retained(cl_event event) {
  check(api.clRetainEvent(event), "retaining an event");
  return Owned<cl_event>(event);
}

class Event final : public runtime::Event {
 public:
  // `outcomes` are those of its queue, whose first `commands` come before it. An imported event has none.
  Event(runtime::Context& context, uint32_t index, cp_event_flags_t flags, Owned<cl_event> event,
        std::shared_ptr<Outcomes> outcomes = nullptr, uint64_t commands = 0)
      : runtime::Event(context, index, flags),
        event_(std::move(event)),
        outcomes_(std::move(outcomes)),
        commands_(commands) {}

  void wait() override {
    cl_event event = event_.get();
    check(api.clWaitForEvents(1, &event), "waiting for an event");
    if (outcomes_) outcomes_->require_no_failure(commands_);
    messages().deliver();
  }

  bool is_done() override {
    const bool done = has_completed(event_.get());
    if (outcomes_) outcomes_->require_no_failure(commands_);
    if (done) messages().deliver();
    return done;
  }

  void* native() const override { return event_.get(); }

  double seconds_since(runtime::Event& start) override {
    return static_cast<double>(
               static_cast<int64_t>(nanoseconds() - static_cast<Event&>(start).nanoseconds())) /
           1e9;
  }

 private:
  spirv::Messages& messages() { return static_cast<Runtime&>(*context().runtime(index())).messages(); }

  cl_ulong nanoseconds() const {
    cl_ulong time = 0;
    check(api.clGetEventProfilingInfo(event_.get(), CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr),
          "timing an event");
    return time;
  }

  Owned<cl_event> event_;
  std::shared_ptr<Outcomes> outcomes_;
  uint64_t commands_;
};

cl_command_queue_properties properties_of(cl_command_queue queue) {
  return query<cl_command_queue_properties>(api.clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
}

// OpenCL's callbacks must not block. So the queue waits for a user event, which a thread sets once it has run
// the function.
struct GatedCall {
  // After a fault the function is not run, and what waits for it fails in turn.
  void operator()() const {
    cl_event reached = ready.get();
    const cl_int status = api.clWaitForEvents(1, &reached);
    if (status == CL_SUCCESS && !messages->print()) function(data);
    if (*first_failure == CL_SUCCESS) *first_failure = status;
    api.clSetUserEventStatus(gate.get(), status);
  }

  cp_host_function_t function = nullptr;
  void* data = nullptr;
  std::atomic<cl_int>* first_failure = nullptr;
  spirv::Messages* messages = nullptr;
  Owned<cl_event> gate;
  Owned<cl_event> ready;
};

class Queue final : public runtime::Queue {
 public:
  Queue(runtime::Context& context, uint32_t index, Runtime& runtime, Owned<cl_command_queue> queue)
      : runtime::Queue(context, index),
        runtime_(runtime),
        queue_(std::move(queue)),
        properties_(properties_of(handle())) {
    runtime_.add_queue(handle());
  }

  ~Queue() override {
    runtime::finish("releasing a queue", [&] { check(api.clFinish(handle()), "waiting for a queue"); });
    runtime_.messages().print();
    runtime_.remove_queue(handle());
  }

  void launch(runtime::Function& function, const cp_launch_desc_t& desc) override {
    runtime::require_fit(device(), function, desc);  // Not every driver checks.
    issue_one([&](cl_event* event) { static_cast<Function&>(function).enqueue(handle(), desc, event); });
  }

  void copy(const runtime::Rows& to, const runtime::Rows& from) override {
    issue([&] {
      for (size_t y = 0; y < to.height; ++y) copy_bytes(to.row(y), from.row(y), to.width);
    });
  }

  void fill(const runtime::Rows& to, std::string_view pattern) override {
    const cp_memory_kind_t kind = context().memory().describe(to.start).kind;
    const bool is_drivers = kind != CP_MEMORY_KIND_PAGEABLE && kind != CP_MEMORY_KIND_REGISTERED;
    const bool plain = is_drivers && Heap::longest_pattern(to.start, pattern.size()) == pattern.size();
    issue([&] {
      if (plain) {
        outcomes_->watch(
            [&](cl_event* event) { runtime_.heap().fill(handle(), to.start, pattern, to.width, event); });
      } else {
        fill_by_copies(to.start, pattern, to.width);
      }
      for (size_t y = 1; y < to.height; ++y) copy_bytes(to.row(y), to.start, to.width);
    });
  }

  void call(cp_host_function_t function, void* data) override {
    constexpr const char* what = "enqueueing a host function";
    const auto pause = [&](GatedCall& call) {
      call = {function, data, &host_failure_, &runtime_.messages(),
              create(what, api.clCreateUserEvent, runtime_.heap().context())};
      cl_event ready = nullptr;
      check(api.clEnqueueMarkerWithWaitList(handle(), 0, nullptr, &ready), what);
      call.ready.reset(ready);
      check(api.clFlush(handle()), what);
      cl_event gate = call.gate.get();
      check(api.clEnqueueBarrierWithWaitList(handle(), 1, &gate, nullptr), what);
    };
    issue([&] { host_thread_.add(pause); });
  }

  runtime::Event& record(cp_event_flags_t flags) override {
    if ((flags & CP_EVENT_TIMED) && !(properties_ & CL_QUEUE_PROFILING_ENABLE))
      fail(CP_RESULT_ERROR_UNSUPPORTED,
           "the imported queue lacks CL_QUEUE_PROFILING_ENABLE, so its events have no time");
    const uint64_t commands = outcomes_->count();
    return *new Event(context(), index(), flags, mark(), outcomes_, commands);
  }

  void wait_for(runtime::Event& event) override {
    auto* const awaited = static_cast<cl_event>(event.native());
    // A driver may pass over an event that has failed already. This fails for one, and if it fails later, its
    // failure becomes this queue's.
    event.is_done();
    issue_one([&](cl_event* watched) {
      check(api.clEnqueueBarrierWithWaitList(handle(), 1, &awaited, nullptr), "enqueueing a wait");
      *watched = retained(awaited).release();
    });
  }

  void wait() override {
    const uint64_t submitted = submitted_;
    if (const cl_int status = api.clFinish(handle())) {
      ++submitted_;  // So that polling asks the driver too.
      raise(status, "waiting for a queue");
    }
    require_no_failure();
    runtime_.messages().deliver();
    finished_ = submitted;
  }

  // OpenCL cannot be asked, so a marker after the last command stands for the queue.
  bool is_done() override {
    const uint64_t submitted = submitted_;
    const bool finished = finished_ == submitted || has_completed(last_marker().get());
    require_no_failure();
    if (!finished) return false;
    runtime_.messages().deliver();
    finished_ = submitted;
    if (!exported_) return true;
    // Others may have enqueued since, and even in an idle queue a new marker takes a moment.
    const Owned<cl_event> marker = mark();
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
    while (!has_completed(marker.get())) {
      if (std::chrono::steady_clock::now() > deadline) {
        ++submitted_;  // Later calls ask about that marker, and do not wait.
        return false;
      }
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
    return true;
  }

  void* native() const override {
    exported_ = true;
    return handle();
  }

  bool issue_if_alike(const std::function<void(cl_command_queue, cl_event*)>& command) {
    if (properties_ != CL_QUEUE_PROFILING_ENABLE) return false;
    issue_one([&](cl_event* event) { command(handle(), event); });
    return true;
  }

 private:
  cl_command_queue handle() const { return queue_.get(); }

  void require_no_failure() const {
    check(host_failure_, "running a host function");  // Not every driver's clFinish tells.
    outcomes_->require_no_failure();
  }

  // Without a flush a driver may hold commands back until someone waits.
  template <class Commands>
  void issue(Commands commands) {
    const std::scoped_lock lock(mutex_);
    require_no_failure();
    commands();
    last_marker_.reset();
    ++submitted_;
    check(api.clFlush(handle()), "flushing a queue");
  }

  template <class Enqueue>
  void issue_one(Enqueue enqueue) {
    issue([&] { outcomes_->watch(enqueue); });
  }

  void copy_bytes(void* to, const void* from, size_t size) {
    outcomes_->watch([&](cl_event* event) { runtime_.heap().copy(handle(), to, from, size, event); });
  }

  Owned<cl_event> mark() {
    const std::scoped_lock lock(mutex_);
    cl_event marker = nullptr;
    check(api.clEnqueueMarkerWithWaitList(handle(), 0, nullptr, &marker), "recording an event");
    last_marker_.reset(marker);
    check(api.clFlush(handle()), "flushing a queue");
    return retained(marker);
  }

  Owned<cl_event> last_marker() {
    {
      const std::scoped_lock lock(mutex_);
      if (last_marker_) return retained(last_marker_.get());
    }
    return mark();
  }

  // For what the driver's fill does not take: the start comes from the host, and then doubles.
  void fill_by_copies(char* start, std::string_view pattern, size_t size) {
    constexpr size_t most_repeats = 4096;
    const size_t seeded = std::min(size, pattern.size() * most_repeats);
    auto seed = std::make_unique<std::string>(seeded, '\0');
    runtime::fill_on_host({seed->data(), seeded, seeded, 1}, pattern);
    const auto release = [](cl_event, cl_int, void* bytes) { delete static_cast<std::string*>(bytes); };
    outcomes_->watch([&](cl_event* copied) {
      runtime_.heap().copy(handle(), start, seed->data(), seeded, copied);
      check(api.clSetEventCallback(*copied, CL_COMPLETE, release, seed.release()), "enqueueing a fill");
    });
    runtime::repeat_bytes(start, seeded, size, [&](const runtime::Rows& into, const runtime::Rows& from) {
      copy_bytes(into.start, from.start, into.width);
    });
  }

  Runtime& runtime_;
  Owned<cl_command_queue> queue_;
  cl_command_queue_properties properties_;
  std::mutex mutex_;
  std::atomic<cl_int> host_failure_ = CL_SUCCESS;  // Why a host function could not run. It is permanent.
  runtime::HostThread<GatedCall> host_thread_;
  std::shared_ptr<Outcomes> outcomes_ = std::make_shared<Outcomes>();  // Its events may outlive the queue.

  std::atomic<uint64_t> submitted_ = 0;
  std::atomic<uint64_t> finished_ = 0;
  mutable std::atomic<bool> exported_ = false;
  Owned<cl_event> last_marker_;  // Null if a command follows it.
};

}  // namespace

bool issue_if_alike(runtime::Queue& queue, const std::function<void(cl_command_queue, cl_event*)>& command) {
  return static_cast<Queue&>(queue).issue_if_alike(command);
}

runtime::Queue& Runtime::create_queue(runtime::Context& context, uint32_t index) {
  return *new Queue(context, index, *this, make_queue());
}

runtime::Queue& Runtime::import_queue(runtime::Context& context, uint32_t index, void* native) {
  auto* queue = static_cast<cl_command_queue>(native);
  if (!queue) {
    const std::scoped_lock lock(mutex_);
    if (!default_queue_) default_queue_ = make_queue();
    queue = default_queue_.get();
  }
  if (query<cl_context>(api.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT) != heap_->context() ||
      query<cl_device_id>(api.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE) != device_.id()) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the cl_command_queue is not of this context's cl_context and of ",
         device_.label());
  }
  if (properties_of(queue) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
    fail(CP_RESULT_ERROR_UNSUPPORTED,
         "the cl_command_queue is out of order, and libcp's queues are in order");
  check(api.clRetainCommandQueue(queue), "retaining a queue");
  auto& imported = *new Queue(context, index, *this, Owned<cl_command_queue>(queue));
  imported.native();  // The caller has it, and may enqueue too.
  return imported;
}

runtime::Event& Runtime::import_event(runtime::Context& context, uint32_t index, void* native,
                                      cp_event_flags_t flags) {
  auto* const event = static_cast<cl_event>(native);
  if (query<cl_context>(api.clGetEventInfo, event, CL_EVENT_CONTEXT) != heap_->context())
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the cl_event is not of this context's cl_context");
  return *new Event(context, index, flags, retained(event));
}

}  // namespace cp::opencl
