// Any thread may make any call. Catch2's assertions are for the main thread alone, so the others only note
// their first failure.
#include <atomic>
#include <functional>
#include <thread>

#include "harness/builds.hpp"

using namespace conformance;

namespace {

void in_threads(size_t count, const std::function<void(size_t)>& work) {
  Strings failures(count);
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    threads.emplace_back([&, i] {
      try {
        work(i);
      } catch (const std::exception& error) {
        failures[i] = error.what();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(failures == Strings(count));
}

}  // namespace

TEST_CASE("New threads share a kernel, each with its own queue and memory", "[threads]") {
  const Kernel add = basic_kernel();
  constexpr uint64_t count = 1000;
  std::vector<Words> results(8, Words(count));
  in_threads(results.size(), [&](size_t i) {
    cp_device_handle_t on = device(i % devices().size());
    const cp_queue_desc_t queue_desc{.device = on};
    const cp_memory_desc_t memory_desc{.device = on};
    Queue own;
    void* data = nullptr;
    must(cpQueueCreate(context(), &queue_desc, own.out()));
    must(cpMemAlloc(context(), count * 4, &memory_desc, &data));
    must(cpEnqueueFill(own, data, "", 1, count * 4));
    for (int round = 0; round < 200; ++round) {
      must(launch(own, add, covering(count), data, data, static_cast<uint32_t>(i), count));
    }
    must(cpEnqueueCopy(own, results[i].data(), data, count * 4));
    must(cpQueueWait(own));
    must(cpMemFree(context(), data));
  });
  for (size_t i = 0; i < results.size(); ++i) same(results[i], Words(count, 200 * i));
}

TEST_CASE("Threads share a queue", "[threads]") {
  const Kernel add = basic_kernel();
  const Buffer data(Words(256));
  cp_queue_handle_t shared = queue();
  in_threads(4, [&](size_t) {
    for (int round = 0; round < 200; ++round) {
      must(launch(shared, add, covering(256), data.at(), data.at(), 1U, uint64_t{256}));
      Event event;
      must(cpEnqueueRecordEvent(shared, 0, event.out()));
      if (round % 10 == 0) must(cpEventWait(event));
    }
  });
  same(data.words(), Words(256, 800));
}

TEST_CASE("Threads build one program, and programs of one image, at once", "[threads]") {
  const Image image = basic_image();
  const Program common = make_program({image});
  std::vector<Program> own(3);
  in_threads(own.size(), [&](size_t i) {
    cp_image_handle_t handle = image;
    must(cpProgramBuild(common, 0, nullptr));
    must(cpProgramCreate(context(), 1, &handle, own[i].out()));
    must(cpProgramBuild(own[i], 0, nullptr));
  });
  check_adds(get_kernel(common, "add"));
  for (const Program& program : own) check_adds(get_kernel(program, "add"));
}

TEST_CASE("Building for B does not disturb A while A runs", "[threads][device-list]") {
  NEEDS(CP_FEATURE_DEVICE_LISTS, several(2), source());
  const Program program = built(basic_image(), {.devices = {device(0)}});
  const Kernel add = get_kernel(program, "add");
  const Buffer data(Words(256));
  cp_queue_handle_t first = queue(0);
  std::atomic<bool> building = true;
  uint32_t launches = 0;
  in_threads(2, [&](size_t i) {
    if (i == 0) {
      const cp_result_t result = build(program, {.devices = {device(1)}, .flags = CP_BUILD_NO_CACHE});
      building = false;
      return must(result);
    }
    do {
      must(launch(first, add, covering(256), data.at(), data.at(), 1U, uint64_t{256}));
      must(cpQueueWait(first));
      ++launches;
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    } while (building);
  });
  same(data.words(), Words(256, launches));
  check_adds(add, 1);
}
