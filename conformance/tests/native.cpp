// The driver's own objects, exported from one context and imported into another.
#include <algorithm>

#include "harness/builds.hpp"

using namespace conformance;

namespace {

Queue import_queue(void* native, cp_context_handle_t owner = context()) {
  Queue imported;
  ok(cpQueueImportNative(owner, device(), native, imported.out()));
  return imported;
}

void* native_of(cp_queue_handle_t of) {
  void* native = nullptr;
  ok(cpQueueGetNative(of, &native));
  return native;
}

}  // namespace

TEST_CASE("Each device has its own native handle", "[native][no-results]") {
  NEEDS(CP_FEATURE_NATIVE_HANDLES);
  std::vector<uint64_t> seen;
  for (cp_device_handle_t one : devices()) {
    uint64_t native = 0;
    ok(cpDeviceGetNative(one, &native));
    CHECK(std::ranges::count(seen, native) == 0);
    seen.push_back(native);
  }
}

TEST_CASE("An imported context works on the exporter's queue and memory", "[native]") {
  NEEDS(CP_FEATURE_NATIVE_HANDLES);
  const Words values = random_words(1000);
  const Buffer data(values);
  void* native = nullptr;
  uint64_t address = 0;
  ok(cpContextGetNative(context(), device(), &native));
  ok(cpMemGetNative(context(), data.at(), &address));
  {
    Context imported;
    ok(cpContextImportNative(device(), native, imported.out()));
    void* again = nullptr;
    ok(cpContextGetNative(imported, device(), &again));
    CHECK(again == native);

    void* pointer = nullptr;
    ok(cpMemImportNative(imported, address, 2000, &pointer));
    cp_memory_info_t info{};
    ok(cpMemGetInfo(imported, static_cast<char*>(pointer) + 1999, &info));
    CHECK(info.base == pointer);
    CHECK(info.size == 2000);

    const Queue borrowed = import_queue(native_of(queue()), imported);
    fails(cpEnqueueFill(borrowed, pointer, "x", 1, 2001), CP_RESULT_ERROR_OUT_OF_BOUNDS);
    ok(cpMemFree(imported, pointer));

    const Program program = make_program({basic_image()}, imported);
    ok(build(program));
    ok(launch(borrowed, get_kernel(program, "add"), covering(1000), pointer, pointer, 1U, uint64_t{1000}));
    same(data.words(), plus(values, 1));
  }
  // What was imported is still the exporter's.
  same(data.words(), plus(values, 1));
  check_adds(basic_kernel());
}

TEST_CASE("An imported queue is the same queue, and NULL is the default one", "[native]") {
  NEEDS(CP_FEATURE_NATIVE_HANDLES);
  const Queue same_queue = import_queue(native_of(queue()));
  CHECK(native_of(same_queue) == native_of(queue()));
  const uint64_t count = 1 << 16;
  const Buffer data{Words(count)};
  const Kernel add = basic_kernel();
  ok(launch(queue(), add, covering(count), data.at(), data.at(), 1U, count));  // This may load the kernel.
  Gate gate(queue());
  for (int i = 1; i < 20; ++i) {
    ok(launch(i % 2 ? same_queue : queue(), add, covering(count), data.at(), data.at(), 1U, count));
  }
  check_waits(gate, [&] { return cpQueueWait(same_queue); });
  same(data.words(), Words(count, 20));

  const Queue standard = import_queue(nullptr);
  ok(launch(standard, add, covering(count), data.at(), data.at(), 1U, count));
  ok(cpQueueWait(standard));
  same(data.words(), Words(count, 21));
}

TEST_CASE("An imported event completes with the exported one", "[native][no-results]") {
  NEEDS(CP_FEATURE_NATIVE_HANDLES, CP_FEATURE_HOST_FUNCTIONS, CP_FEATURE_EVENT_TIMING);
  const Event start = record(queue(), CP_EVENT_TIMED);
  Gate gate(queue());
  const Event exported = record(queue(), CP_EVENT_TIMED);
  void* native = nullptr;
  ok(cpEventGetNative(exported, &native));
  Event imported;
  ok(cpEventImportNative(context(), device(), native, CP_EVENT_TIMED, imported.out()));
  bool done = true;
  ok(cpEventIsDone(imported, &done));
  CHECK_FALSE(done);
  gate.open();
  ok(cpEventWait(imported));
  double through_import = -1;
  double direct = -2;
  ok(cpEventGetElapsed(start, imported, &through_import));
  imported.reset();
  ok(cpEventGetElapsed(start, exported, &direct));
  CHECK(through_import == direct);
}
