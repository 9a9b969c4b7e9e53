// Order in and between queues: events, timing and host functions.
#include <thread>

#include "harness/builds.hpp"

using namespace conformance;
using namespace std::chrono_literals;

namespace {

bool is_done(cp_queue_handle_t which) {
  bool done = false;
  ok(cpQueueIsDone(which, &done));
  return done;
}

bool is_done(cp_event_handle_t which) {
  bool done = false;
  ok(cpEventIsDone(which, &done));
  return done;
}

void add_ones(cp_queue_handle_t on, const Buffer& buffer, int times) {
  const Kernel add = basic_kernel();
  const uint64_t count = buffer.size() / 4;
  for (int i = 0; i < times; ++i) ok(launch(on, add, covering(count), buffer.at(), buffer.at(), 1U, count));
}

// Adds one, and waits. A driver may load the kernel at its first launch, which must not be behind a gate.
void warm_up(cp_queue_handle_t on, const Buffer& buffer) {
  add_ones(on, buffer, 1);
  ok(cpQueueWait(on));
}

}  // namespace

TEST_CASE("A queue runs its commands in order", "[queue]") {
  NEEDS(CP_FEATURE_EXECUTION);
  const Buffer first(1 << 18);
  const Buffer second(1 << 18);
  const uint32_t start = 100;
  warm_up(queue(), first);
  Gate gate(queue());  // So that all the commands are pending at once.
  ok(cpEnqueueFill(queue(), first.at(), &start, 4, first.size()));
  for (int round = 0; round < 10; ++round) {
    add_ones(queue(), first, 1);
    ok(cpEnqueueCopy(queue(), second.at(), first.at(), first.size()));
    add_ones(queue(), second, 1);
    ok(cpEnqueueCopy(queue(), first.at(), second.at(), first.size()));
  }
  gate.open();
  same(first.words(), Words(1 << 16, 120));
  CHECK(is_done(queue()));
}

TEST_CASE("The last release of a queue waits for its work", "[queue]") {
  const Buffer buffer(Words(256));
  Queue released = make_queue();
  warm_up(released, buffer);
  Gate gate(queue());
  ok(cpEnqueueWaitEvent(released, record(queue())));
  add_ones(released, buffer, 2);
  check_waits(gate, [&] {
    released.reset();
    return CP_RESULT_SUCCESS;
  });
  same(buffer.words(), Words(256, 3));
}

TEST_CASE("An event orders two queues", "[queue][event]") {
  for (size_t other = 0; other < devices().size(); ++other) {
    const Buffer produced(Words(256));
    const Buffer consumed(produced.size(), other);
    const auto consume = [&] {
      ok(cpEnqueueCopy(queue(other), consumed.at(), produced.at(), produced.size()));
    };
    const Queue producer = make_queue();
    warm_up(producer, produced);
    consume();  // The first copy between two devices may allocate.
    ok(cpQueueWait(queue(other)));
    Gate gate(producer);
    add_ones(producer, produced, 2);
    ok(cpEnqueueWaitEvent(queue(other), record(producer)));
    consume();
    if (gate.linger()) CHECK_FALSE(is_done(queue(other)));
    gate.open();
    same(consumed.words(), Words(256, 3));
  }
}

TEST_CASE("An idle queue's event completes, and can be awaited again", "[event][no-results]") {
  const Queue idle = make_queue();
  CHECK(is_done(idle));
  const Event event = record(idle);
  ok(cpEventWait(event));
  CHECK(is_done(event));
  ok(cpEventWait(event));
  ok(cpEnqueueWaitEvent(idle, event));
  ok(cpQueueWait(idle));
}

TEST_CASE("An event outlives its queue", "[event]") {
  const Event event = record(make_queue());
  CHECK(is_done(event));
  ok(cpEventWait(event));
  ok(cpEnqueueWaitEvent(queue(), event));
  ok(cpQueueWait(queue()));
}

TEST_CASE("Nothing behind a held command completes", "[queue][event][no-results]") {
  NEEDS(CP_FEATURE_HOST_FUNCTIONS);
  const Queue held = make_queue();
  const Queue waiting = make_queue(context(), devices().back());
  const Event before = record(held);
  Gate gate(held);
  const Event behind = record(held);
  ok(cpEnqueueWaitEvent(waiting, behind));
  const Event further = record(waiting);
  ok(cpEventWait(before));
  gate.linger();
  CHECK_FALSE(is_done(held));
  CHECK_FALSE(is_done(behind));
  CHECK_FALSE(is_done(waiting));
  CHECK_FALSE(is_done(further));
  gate.open();
  ok(cpEventWait(further));
  CHECK(is_done(behind));
}

TEST_CASE("A host function runs between its neighbours, on another thread", "[queue]") {
  NEEDS(CP_FEATURE_HOST_FUNCTIONS, CP_FEATURE_PINNED_MEMORY);
  const Buffer pinned(4, 0, CP_MEMORY_KIND_PINNED);
  struct Visit {
    uint32_t* word;
    std::thread::id thread;
  } visit{reinterpret_cast<uint32_t*>(pinned.at())};
  *visit.word = 0;
  const auto times_ten = [](void* data) {
    Visit& own = *static_cast<Visit*>(data);
    *own.word *= 10;
    own.thread = std::this_thread::get_id();
  };
  warm_up(queue(), pinned);
  Gate gate(queue());
  add_ones(queue(), pinned, 2);
  ok(cpEnqueueHostFunction(queue(), times_ten, &visit));
  add_ones(queue(), pinned, 2);
  gate.linger();
  CHECK(*visit.word == 1);
  gate.open();
  ok(cpQueueWait(queue()));
  CHECK(*visit.word == 32);
  CHECK(visit.thread != std::this_thread::get_id());
  fails(cpEnqueueHostFunction(queue(), nullptr, nullptr), CP_RESULT_ERROR_INVALID_ARGUMENT, {"function"});
}

TEST_CASE("A queue of a higher priority keeps its order, and waits for events", "[queue]") {
  NEEDS(CP_FEATURE_QUEUE_PRIORITIES, CP_FEATURE_PINNED_MEMORY);
  cp_queue_priority_t priority{nullptr, CP_EXTENSION_QUEUE_PRIORITY,
                               static_cast<uint32_t>(property(CP_DEVICE_PROPERTY_MAX_QUEUE_PRIORITY))};
  const cp_queue_desc_t desc{.next = &priority};
  Queue urgent;
  ok(cpQueueCreate(context(), &desc, urgent.out()));
  const Buffer pinned(4, 0, CP_MEMORY_KIND_PINNED);
  auto& word = *reinterpret_cast<uint32_t*>(pinned.at());
  word = 0;
  add_ones(queue(), pinned, 2);
  ok(cpEnqueueWaitEvent(urgent, record(queue())));
  add_ones(urgent, pinned, 3);
  ok(cpQueueWait(urgent));
  CHECK(word == 5);
  ++priority.priority;
  fails(cpQueueCreate(context(), &desc, Queue().out()), CP_RESULT_ERROR_INVALID_ARGUMENT, {"the highest"});
}

TEST_CASE("Timed events measure the time between them", "[event]") {
  NEEDS(CP_FEATURE_EVENT_TIMING);
  const auto began = std::chrono::steady_clock::now();
  const Event start = record(queue(), CP_EVENT_TIMED);
  ok(cpEventWait(start));
  std::this_thread::sleep_for(30ms);
  const Event end = record(queue(), CP_EVENT_TIMED);
  ok(cpEventWait(end));
  const std::chrono::duration<double> outer = std::chrono::steady_clock::now() - began;
  double seconds = 0;
  ok(cpEventGetElapsed(start, end, &seconds));
  CHECK(seconds > 0.025);
  CHECK(seconds < outer.count() + 0.005);

  const Event untimed = record(queue());
  ok(cpEventWait(untimed));
  fails(cpEventGetElapsed(start, untimed, &seconds), CP_RESULT_ERROR_INVALID_ARGUMENT, {"CP_EVENT_TIMED"});
}

TEST_CASE("The time to an unfinished event is not ready", "[event][no-results]") {
  NEEDS(CP_FEATURE_EVENT_TIMING, CP_FEATURE_HOST_FUNCTIONS);
  const Event start = record(queue(), CP_EVENT_TIMED);
  const Gate gate(queue());
  double seconds = 0;
  fails(cpEventGetElapsed(start, record(queue(), CP_EVENT_TIMED), &seconds), CP_RESULT_ERROR_NOT_READY);
}

TEST_CASE("There is no time between events of two devices", "[event][no-results]") {
  NEEDS(CP_FEATURE_EVENT_TIMING, several(2));
  const Event start = record(queue(0), CP_EVENT_TIMED);
  const Event end = record(queue(1), CP_EVENT_TIMED);
  wait_for_queues();
  double seconds = 0;
  fails(cpEventGetElapsed(start, end, &seconds), CP_RESULT_ERROR_INVALID_ARGUMENT,
        {label(device(0)), label(device(1))});
}
