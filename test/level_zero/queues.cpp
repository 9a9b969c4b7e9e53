// Queues on a device whose lists share one engine, lists that the application uses too, and the time of
// events.
#include <unistd.h>

#include <cstdio>
#include <thread>

#include "gate.hpp"
#include "rig.hpp"
#include "support/files.hpp"

namespace {

using namespace std::chrono_literals;
using Handle = cp::detail::Counted<cp_queue_handle_t, cpQueueRetain, cpQueueRelease>;

bool is_done(cp_queue_handle_t queue) { return cp::detail::fetch<bool>(cpQueueIsDone, queue); }

ze_command_list_handle_t list_of(cp_queue_handle_t queue) {
  return static_cast<ze_command_list_handle_t>(cp::detail::fetch<void*>(cpQueueGetNative, queue));
}

struct Queues : Rig {
  Queues() {
    program.build();
    queue.fill(word, 1);
    queue.wait();
  }

  // The word shows the order of these launches.
  void step(const cp::Queue& on, uint32_t digit) const {
    on.launch(program.kernel("step"), {1, 1}, word, digit);
  }

  Handle import(void* native) const {
    return Handle(
        cp::detail::fetch<cp_queue_handle_t>(cpQueueImportNative, context.get(), device.get(), native));
  }

  // As the application would, with no barrier after it.
  void fill_natively(ze_command_list_handle_t list, uint32_t value) const {
    REQUIRE(ZE(CommandListAppendMemoryFill)(list, word.data(), &value, 4, 4, nullptr, 0, nullptr) ==
            ZE_RESULT_SUCCESS);
  }

  cp::Program program{context, cp::Image::from_code(R"(
    kernel __attribute__((reqd_work_group_size(1, 1, 1))) void step(global uint* word, uint digit) {
      *word = *word * 10 + digit;
    })",
                                                    "step.cl")};
  cp::Buffer<uint32_t> word{context, 1};
  cp::Queue other{context};
};

}  // namespace

TEST_CASE_METHOD(Queues, "A host function may wait for another queue of its device") {
  const cp::Queue dependent(context);
  Gate gate(queue.get());
  step(queue, 3);
  dependent.wait_for(queue.record());
  step(dependent, 4);
  step(other, 2);
  cp::check(cpEnqueueHostFunction(other.get(), [](void* held) { static_cast<Gate*>(held)->open(); }, &gate));
  CHECK(dependent.read(word) == Words{1234});
  other.wait();
}

// The driver migrates managed memory when it is given a command, and not when the command runs.
TEST_CASE_METHOD(Queues, "Commands reach the driver only after the host function before them") {
  const auto launches = [] { return ask_stand_in<size_t>("stand_in_kernel_launches"); };
  const size_t before = launches();
  Gate gate(queue.get());
  queue.fill(word, 70000);
  for (uint32_t digit = 1; digit <= 3; ++digit) step(queue, digit);
  queue.launch(program.kernel("step"), {1, 1, 0, CP_LAUNCH_COOPERATIVE}, word, 4U);
  CHECK_FAILS(queue.launch(program.kernel("step"), {1, 2}, word, 9U), CP_RESULT_ERROR_INVALID_LAUNCH,
              "block");
  CHECK(launches() == before);
  CHECK_FALSE(is_done(queue.get()));
  gate.open();
  CHECK(queue.read(word) == Words{700001234});
}

TEST_CASE_METHOD(Queues, "The application's own commands stay behind those that a host function holds") {
  Gate gate(queue.get());
  step(queue, 2);
  SECTION("on the queue's list") { fill_natively(list_of(queue.get()), 5); }
  SECTION("on a list that waits for the queue's event") {
    const cp::Event event = queue.record();
    ze_command_list_handle_t list = list_of(other.get());
    if (GENERATE(true, false)) {
      auto* native = static_cast<ze_event_handle_t>(cp::detail::fetch<void*>(cpEventGetNative, event.get()));
      REQUIRE(ZE(CommandListAppendWaitOnEvents)(list, 1, &native) == ZE_RESULT_SUCCESS);
    } else {
      other.wait_for(event);
    }
    fill_natively(list, 5);
    queue.wait_for(other.record());
    gate.open();
    queue.wait();
  }
  step(queue, 6);
  gate.open();
  CHECK(queue.read(word) == Words{56});
}

TEST_CASE_METHOD(Queues, "A command follows the application's last one, which had no barrier") {
  fill_natively(list_of(queue.get()), 5);
  step(queue, 6);
  CHECK(queue.read(word) == Words{56});
}

TEST_CASE_METHOD(Queues, "A queue is not done while the application's commands on its list are not") {
  ze_command_list_handle_t list = list_of(queue.get());
  const Handle imported = import(list);
  for (cp_queue_handle_t each : {queue.get(), imported.get()}) cp::check(cpQueueWait(each));
  Gate gate(other.get());
  const cp::Event held = other.record();
  auto* native = static_cast<ze_event_handle_t>(cp::detail::fetch<void*>(cpEventGetNative, held.get()));
  REQUIRE(ZE(CommandListAppendWaitOnEvents)(list, 1, &native) == ZE_RESULT_SUCCESS);
  CHECK_FALSE(is_done(queue.get()));
  CHECK_FALSE(is_done(imported.get()));
  gate.open();
  queue.wait();
  for (cp_queue_handle_t each : {queue.get(), imported.get()})
    while (!is_done(each)) std::this_thread::yield();
}

TEST_CASE_METHOD(Queues, "Every import of NULL is the same queue") {
  const Handle first = import(nullptr);
  const Handle second = import(nullptr);
  {
    const Gate gate(first.get());
    CHECK_FALSE(is_done(second.get()));
  }
  CHECK(list_of(first.get()) == list_of(second.get()));
}

// Nothing asks about the events until the counter has wrapped again.
TEST_CASE_METHOD(Rig, "The time between events holds past the period of the device's counter") {
  using Clock = std::chrono::steady_clock;
  const cp::Queue other(context);
  const Clock::time_point began = Clock::now();
  const cp::Event start = other.record(CP_EVENT_TIMED);
  std::this_thread::sleep_for(2s);
  const cp::Event end = queue.record(CP_EVENT_TIMED);
  const std::chrono::duration<double> between = Clock::now() - began;
  std::this_thread::sleep_for(2s);
  const auto seconds = [](const cp::Event& from, const cp::Event& to) {
    return cp::detail::fetch<double>(cpEventGetElapsed, from.get(), to.get());
  };
  constexpr double half_period = 0.8;
  CHECK(std::abs(seconds(start, end) - between.count()) < half_period);
  CHECK(seconds(end, start) == -seconds(start, end));
}

TEST_CASE_METHOD(Rig, "The time of an imported event holds past the counter's period, or is refused") {
  using Clock = std::chrono::steady_clock;
  const NativeEvent first(*this), second(*this);
  const auto start = first.import(), end = second.import();
  const auto seconds = [](const auto& from, const auto& to) {
    return cp::detail::fetch<double>(cpEventGetElapsed, from.get(), to.get());
  };
  constexpr double half_period = 0.8;
  first.signal();
  const Clock::time_point began = Clock::now();
  // In the second round the application uses its event again.
  for (int round = 0; round < 2; ++round) {
    std::this_thread::sleep_for(2s);
    second.reset();
    second.signal();
    const std::chrono::duration<double> between = Clock::now() - began;
    CHECK(std::abs(seconds(start, end) - between.count()) < half_period);
  }
  const NativeEvent unseen(*this);
  unseen.signal();
  CHECK_FAILS(seconds(start, unseen.import()), CP_RESULT_ERROR_UNSUPPORTED, "before it completes");
}

TEST_CASE("Releasing a queue prints what its kernels have printed") {
  const Rig rig;
  const cp::Program program(
      rig.context, cp::Image::from_code(R"(__global__ void say() { printf("last words"); })", "say.cu"));
  program.build();
  const cp::TemporaryFolder folder;
  std::fflush(stdout);
  const int original = dup(STDOUT_FILENO);
  REQUIRE(std::freopen((folder / "printed").c_str(), "w", stdout));
  cp::Queue(rig.context).launch(program.kernel("say"), {1, 1});
  dup2(original, STDOUT_FILENO);
  close(original);
  CHECK(cp::read_file(folder / "printed") == "last words");
}
