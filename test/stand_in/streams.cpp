// The threads that run streams, and the waits for them.
#include "stand_in/streams.hpp"

#include <array>
#include <utility>

#include "stand_in/graphs.hpp"
#include "support/error.hpp"

namespace stand_in {
namespace {

// What all streams share. The mutex also guards each stream's commands and counts.
struct Shared {
  std::mutex mutex;
  std::condition_variable progress;
  std::array<std::set<uint64_t>, most_devices> pending;  // The numbers of each device's commands.
  uint64_t next = 0;
};

Shared& shared() {
  static Shared& state = *new Shared;
  return state;
}

std::array<std::atomic<int>, most_devices> faults;
thread_local bool in_callback = false;

int result_of_command(const std::function<void()>& command) {
  try {
    return result_of(command);
  } catch (const cp::Error&) {
    return error::launch_failure;
  }
}

void require_no_fault(int device) { expect(fault_of(device) == 0, fault_of(device)); }

}  // namespace

Stream::Stream(int device) : device(device), worker_([this] { work(); }) {}

Stream::~Stream() {
  {
    const std::scoped_lock lock(shared().mutex);
    ending_ = true;
    wake_.notify_one();
  }
  worker_.join();
}

void Stream::work() {
  std::unique_lock lock(shared().mutex);
  for (;;) {
    wake_.wait(lock, [&] { return ending_ || !commands_.empty(); });
    if (commands_.empty()) return;
    std::function<void()> command = std::move(commands_.front());
    commands_.pop_front();
    lock.unlock();
    command();
    lock.lock();
  }
}

void Stream::submit(Node node) {
  if (Graph* graph = capture) return graph->nodes.push_back(std::move(node));
  node(*this);
}

void Stream::enqueue(std::function<void()> command) {
  require_no_callback();
  require_no_capture("a captured stream is given a command that no graph holds");
  Shared& state = shared();
  const std::scoped_lock lock(state.mutex);
  state.pending[device].insert(state.next);
  commands_.emplace_back([this, &state, number = state.next++, command = std::move(command)]() mutable {
    // The command is destroyed here, so that whoever waits for it finds nothing still held.
    const int result = result_of_command(std::exchange(command, nullptr));
    if (result != 0 && fault_of(device) == 0) set_fault(device, result);
    const std::scoped_lock ended(state.mutex);
    state.pending[device].erase(number);
    ++done_;
    state.progress.notify_all();
  });
  ++enqueued_;
  wake_.notify_one();
}

void Stream::wait() {
  require_no_callback();
  require_no_capture("a captured stream is waited for");
  std::unique_lock lock(shared().mutex);
  shared().progress.wait(lock, [this, wanted = enqueued_] { return done_ >= wanted; });
  require_no_fault(device);
}

void Stream::require_idle() {
  require_no_capture("a captured stream is queried");
  const std::scoped_lock lock(shared().mutex);
  require_no_fault(device);
  expect(done_ == enqueued_, error::not_ready);
}

void Stream::require_no_capture(const char* text) const {
  const Graph* graph = capture;
  if (graph) spoil(*graph);
  rule(!graph, error::capture_unsupported, text);
}

Stream& default_stream(int device) {
  static std::mutex mutex;
  static std::array<Stream*, most_devices> streams{};
  const std::scoped_lock lock(mutex);
  if (!streams.at(device)) streams[device] = new Stream(device);
  return *streams[device];
}

std::unique_ptr<Stream> make_stream(int device, bool non_blocking) {
  rule(non_blocking, error::not_supported, "a blocking stream would wait for the default one");
  return std::make_unique<Stream>(device);
}

void destroy_stream(void* handle) {
  Live<Stream>::get(handle).require_no_capture("a captured stream is destroyed");
  Live<Stream>::take(handle);
}

void wait_for_device(int device) {
  std::unique_lock lock(shared().mutex);
  const std::set<uint64_t>& pending = shared().pending[device];
  shared().progress.wait(lock,
                         [&, end = shared().next] { return pending.empty() || *pending.begin() >= end; });
}

int fault_of(int device) { return faults.at(device); }
void set_fault(int device, int result) { faults.at(device) = result; }

Stream::Node host_node(void (*function)(void*), void* data) {
  return [=](Stream& on) { on.enqueue([=] { call_back(function, data); }); };
}

void call_back(void (*function)(void*), void* data) {
  const bool outer = std::exchange(in_callback, true);
  function(data);
  in_callback = outer;
}

void require_no_callback() { rule(!in_callback, error::not_supported, "a host function called the driver"); }

void Event::record(Stream& on) {
  rule(device == on.device, error::invalid_handle, "the event is of another device");
  const auto reached = std::make_shared<std::promise<Clock::time_point>>();
  last = reached->get_future();
  on.enqueue([reached] { reached->set_value(Clock::now()); });
}

void Event::hold_back(Stream& waiting) const {
  rule(last.valid(), error::invalid_value, "the event was never recorded");
  waiting.enqueue([record = last] { record.wait(); });
}

void Event::require_done() const {
  const bool done = !last.valid() || last.wait_for(Clock::duration{}) == std::future_status::ready;
  require_no_fault(device);
  expect(done, error::not_ready);
}

void Event::wait() const {
  if (const auto record = last; record.valid()) record.wait();
  require_no_fault(device);
}

float Event::milliseconds_since(const Event& start) const {
  for (const Event* event : {&start, this}) {
    rule(event->timed && event->last.valid() && event->device == device, error::invalid_handle,
         "only recorded, timed events of one device have a time between them");
    event->require_done();
  }
  return std::chrono::duration<float, std::milli>(last.get() - start.last.get()).count();
}

}  // namespace stand_in
