// Freeing, releasing and rebuilding while work is in flight.
#include <future>
#include <thread>

#include "harness/builds.hpp"
#include "harness/partner.hpp"

using namespace conformance;
using namespace std::chrono_literals;

namespace {

constexpr size_t size = 4096;

// A context of its own, so that the pool's counts are this test's alone.
struct InFlight {
  void* allocate(const cp_memory_desc_t& desc = {}, size_t bytes = size) const {
    void* pointer = nullptr;
    ok(cpMemAlloc(own, bytes, &desc, &pointer));
    return pointer;
  }

  cp_pool_info_t pool() const {
    cp_pool_info_t info{};
    ok(cpMemGetPoolInfo(own, device(), &info));
    return info;
  }

  std::string read(const void* pointer) const {
    std::string bytes(size, '?');
    ok(cpEnqueueCopy(other, bytes.data(), pointer, size));
    ok(cpQueueWait(other));
    return bytes;
  }

  Queue import(cp_queue_handle_t exporter) const {
    void* native = nullptr;
    ok(cpQueueGetNative(exporter, &native));
    Queue imported;
    ok(cpQueueImportNative(own, device(), native, imported.out()));
    return imported;
  }

  // A fill of `block` waits behind the gate. The block after it must not show that fill.
  void check_next_block(void* block, Gate& gate, cp_queue_handle_t held,
                        const cp_memory_desc_t& desc = {}) const {
    void* const next = allocate(desc);
    CHECK(next != block);
    gate.open();
    ok(cpEnqueueFill(other, next, "n", 1, size));
    ok(cpQueueWait(held));
    same(read(next), std::string(size, 'n'));
    ok(cpMemFree(own, next));
  }

  Context own = make_context({device()});
  Queue busy = make_queue(own);
  Queue other = make_queue(own);
};

const char* const counting_source = R"(
CP_VARIABLE uint32_t counter = 5;
CP_KERNEL void next(CP_GLOBAL uint32_t* out) { *out = counter += V; })";

}  // namespace

TEST_CASE("A block of any kind that is freed in flight is not the next one", "[in-flight][memory]") {
  NEEDS(CP_FEATURE_HOST_FUNCTIONS);
  std::vector<cp_memory_desc_t> kinds = {{}};
  if (has(CP_FEATURE_PINNED_MEMORY)) kinds.push_back({.kind = CP_MEMORY_KIND_PINNED});
  if (has(CP_FEATURE_MANAGED_MEMORY)) kinds.push_back({.kind = CP_MEMORY_KIND_MANAGED});
  if (has(CP_FEATURE_ALLOCATION_POLICIES)) kinds.push_back({.policy = CP_ACCESS_BYPASS_L2});
  if (has(CP_FEATURE_MEMORY_EXPORT)) kinds.push_back({.flags = CP_MEMORY_EXPORTABLE});
  for (const cp_memory_desc_t& desc : kinds) {
    INFO("kind " << desc.kind << ", policy " << desc.policy << ", flags " << desc.flags);
    const InFlight rig;
    void* const block = rig.allocate(desc);
    Gate gate(rig.busy);
    ok(cpEnqueueFill(rig.busy, block, "o", 1, size));
    ok(cpMemFree(rig.own, block));
    fails(cpMemFree(rig.own, block), CP_RESULT_ERROR_INVALID_ARGUMENT);
    rig.check_next_block(block, gate, rig.busy, desc);
  }
}

TEST_CASE("A block serves again once the work before its free has ended, whatever follows",
          "[in-flight][pool]") {
  NEEDS(CP_FEATURE_HOST_FUNCTIONS, CP_FEATURE_MEMORY_POOLS);
  const InFlight rig;
  void* const block = rig.allocate();
  Gate first(rig.busy);
  ok(cpMemFree(rig.own, block));
  const Event between = record(rig.busy);
  const Gate second(rig.busy);
  CHECK(rig.pool().pending_bytes == size);
  first.open();
  ok(cpEventWait(between));
  CHECK(rig.allocate() == block);
  ok(cpMemFree(rig.own, block));
}

TEST_CASE("A free in one queue minds the others", "[in-flight][pool]") {
  NEEDS(CP_FEATURE_HOST_FUNCTIONS, CP_FEATURE_MEMORY_POOLS);
  const InFlight rig;
  void* const block = rig.allocate();
  Gate gate(rig.busy);
  ok(cpEnqueueFill(rig.busy, block, "o", 1, size));
  ok(cpEnqueueFree(rig.other, block));
  void* in_order = nullptr;
  ok(cpEnqueueAlloc(rig.other, size, &in_order));
  CHECK(in_order != block);
  rig.check_next_block(block, gate, rig.busy);
  ok(cpMemFree(rig.own, in_order));
}

TEST_CASE("A free minds a queue that is recording, and is no part of its graph", "[in-flight][graph]") {
  NEEDS(CP_FEATURE_HOST_FUNCTIONS, CP_FEATURE_GRAPHS);
  const InFlight rig;
  void* const block = rig.allocate();
  Gate gate(rig.busy);
  ok(cpEnqueueFill(rig.busy, block, "o", 1, size));
  ok(cpQueueBeginRecording(rig.busy));
  CHECK(cpMemFree(rig.own, block) == CP_RESULT_SUCCESS);
  Graph graph;
  ok(cpQueueEndRecording(rig.busy, graph.out()));
  cp_graph_info_t info{};
  ok(cpGraphGetInfo(graph, &info));
  CHECK(info.command_count == 0);
  rig.check_next_block(block, gate, rig.busy);
}

TEST_CASE("A free minds work that others put in a native queue", "[in-flight][native]") {
  NEEDS(CP_FEATURE_HOST_FUNCTIONS, CP_FEATURE_NATIVE_HANDLES);
  // Another context stands for the application, since the first learns nothing of its calls.
  const InFlight rig;
  void* native = nullptr;
  ok(cpContextGetNative(rig.own, device(), &native));
  Context application;
  ok(cpContextImportNative(device(), native, application.out()));
  Queue ours;
  Queue theirs;
  if (GENERATE(true, false)) {
    theirs = make_queue(application);
    ours = rig.import(theirs);
  } else {
    ok(cpQueueGetNative(rig.busy, &native));
    ok(cpQueueImportNative(application, device(), native, theirs.out()));
  }
  void* const block = rig.allocate();
  ok(cpQueueWait(ours ? ours : rig.busy));
  {
    Gate gate(theirs);
    ok(cpEnqueueFill(theirs, block, "o", 1, size));
    ok(cpMemFree(rig.own, block));
    rig.check_next_block(block, gate, theirs);
  }
  ours.reset();
}

TEST_CASE("A free minds a queue that another thread is releasing", "[in-flight][threads]") {
  NEEDS(CP_FEATURE_HOST_FUNCTIONS);
  InFlight rig;
  void* const block = rig.allocate();
  Gate gate(rig.other);
  ok(cpEnqueueWaitEvent(rig.busy, record(rig.other)));
  ok(cpEnqueueFill(rig.busy, block, "o", 1, size));
  const std::future<void> released = std::async(std::launch::async, [&] { rig.busy.reset(); });
  gate.linger();
  CHECK(released.wait_for(0s) == std::future_status::timeout);
  ok(cpMemFree(rig.own, block));
  rig.check_next_block(block, gate, rig.other);
}

TEST_CASE("Giving up the caller's memory waits for the work that uses it", "[in-flight][memory]") {
  NEEDS(CP_FEATURE_HOST_FUNCTIONS, CP_FEATURE_HOST_REGISTRATION);
  const InFlight rig;
  std::string bytes(size, '-');
  ok(cpMemRegister(rig.own, bytes.data(), size));
  Gate gate(rig.busy);
  const auto write = [](void* start) { std::fill_n(static_cast<char*>(start), size, 'o'); };
  ok(cpEnqueueHostFunction(rig.busy, write, bytes.data()));
  check_waits(gate, [&] { return cpMemUnregister(rig.own, bytes.data()); });
  same(bytes, std::string(size, 'o'));
}

TEST_CASE("Giving up a native range waits for the work that uses it", "[in-flight][native]") {
  NEEDS(CP_FEATURE_HOST_FUNCTIONS, CP_FEATURE_NATIVE_HANDLES);
  const InFlight rig;
  void* native = nullptr;
  ok(cpContextGetNative(rig.own, device(), &native));
  Context borrower;
  ok(cpContextImportNative(device(), native, borrower.out()));
  const Queue held = make_queue(borrower);
  void* range = nullptr;
  ok(cpMemImportNative(borrower, reinterpret_cast<uintptr_t>(rig.allocate()), size, &range));
  Gate gate(held);
  ok(cpEnqueueFill(held, range, "o", 1, size));
  check_waits(gate, [&] { return cpMemFree(borrower, range); });
  same(rig.read(range), std::string(size, 'o'));
  ok(cpMemFree(rig.own, range));
}

TEST_CASE("An import outlasts its exporter, and its free waits for the work that uses it",
          "[in-flight][sharing]") {
  NEEDS(CP_FEATURE_HOST_FUNCTIONS, CP_FEATURE_MEMORY_EXPORT);
  const InFlight rig;
  Partner partner(std::string(size, 'e'));
  const cp_import_desc_t desc{.ticket = partner.ticket().data(), .ticket_size = partner.ticket().size()};
  void* imported = nullptr;
  ok(cpMemImport(rig.own, &desc, &imported));
  CHECK(partner.end());
  const Partner successor(std::string(size, 's'));  // It would get the memory, if that were free.
  void* const copy = rig.allocate();
  Gate gate(rig.busy);
  ok(cpEnqueueCopy(rig.busy, copy, imported, size));
  check_waits(gate, [&] { return cpMemFree(rig.own, imported); });
  same(rig.read(copy), std::string(size, 'e'));
  ok(cpMemFree(rig.own, copy));
}

TEST_CASE("A free waits when too much is pending", "[in-flight][pool]") {
  NEEDS(CP_FEATURE_HOST_FUNCTIONS, CP_FEATURE_MEMORY_POOLS);
  const InFlight rig;
  const size_t half = rig.pool().limit_bytes / 2;
  void* const first = rig.allocate({}, half - half / 4);
  void* const second = rig.allocate({}, half + half / 2);
  Gate gate(rig.busy);
  ok(cpMemFree(rig.own, first));
  check_waits(gate, [&] { return cpMemFree(rig.own, second); });
  CHECK(rig.pool().pending_bytes == 0);
}

TEST_CASE("Ten thousand frees wait behind a gate, and all end", "[in-flight][pool]") {
  NEEDS(CP_FEATURE_HOST_FUNCTIONS, CP_FEATURE_MEMORY_POOLS);
  const InFlight rig;
  std::vector<void*> blocks(10000);
  for (void*& block : blocks) must(cpMemAlloc(rig.own, 256, nullptr, &block));
  Gate gate(rig.busy);
  for (size_t i = 0; i < blocks.size(); ++i)
    must(i % 2 ? cpEnqueueFree(rig.busy, blocks[i]) : cpMemFree(rig.own, blocks[i]));
  CHECK(rig.pool().pending_bytes == 256 * blocks.size());
  gate.open();
  ok(cpQueueWait(rig.busy));
  CHECK(rig.pool().cached_bytes == 256 * blocks.size());
}

TEST_CASE("A wait on one thread does not hide what another enqueues", "[in-flight][threads]") {
  NEEDS(CP_FEATURE_HOST_FUNCTIONS, CP_FEATURE_MEMORY_POOLS);
  const InFlight rig;
  const std::jthread waiter([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) cpQueueWait(rig.busy);
  });
  int reused = 0;
  for (int round = 0; round < 100; ++round) {
    void* const block = rig.allocate();
    const Gate gate(rig.busy);
    ok(cpMemFree(rig.own, block));
    void* const next = rig.allocate();
    reused += next == block;
    ok(cpMemFree(rig.own, next));
  }
  CHECK(reused == 0);
}

TEST_CASE("A host function may free and release, and is refused all else", "[in-flight][queue]") {
  NEEDS(CP_FEATURE_HOST_FUNCTIONS, CP_FEATURE_MEMORY_POOLS);
  struct Visit {
    InFlight rig;
    void* block = rig.allocate();
    Kernel kernel;
    Queue running = make_queue(rig.own);
    Event event = record(rig.other);
    std::vector<cp_result_t> refused;
    cp_result_t freed = CP_RESULT_ERROR_INTERNAL;
    std::promise<void> start;
  } visit;
  const Program program = make_program({basic_image()}, visit.rig.own);
  ok(build(program));
  visit.kernel = get_kernel(program, "number");
  const auto body = [](void* data) {
    Visit& own = *static_cast<Visit*>(data);
    own.start.get_future().wait();
    void* pointer = nullptr;
    own.refused = {cpQueueWait(own.running), cpEventWait(own.event),
                   cpMemAlloc(own.rig.own, size, nullptr, &pointer),
                   cpEnqueueFill(own.rig.other, own.block, "o", 1, size),
                   launch(own.rig.other, own.kernel, shape(1, 1), own.block)};
    own.freed = cpMemFree(own.rig.own, own.block);
    own.running.reset();
  };
  ok(cpEnqueueHostFunction(visit.running, body, &visit));
  const Event after = record(visit.running);
  visit.start.set_value();
  ok(cpEventWait(after));
  CHECK(visit.refused == std::vector(5, CP_RESULT_ERROR_UNSUPPORTED));
  CHECK(visit.freed == CP_RESULT_SUCCESS);
  ok(cpMemTrimPool(visit.rig.own, device(), UINT64_MAX));
  CHECK(visit.rig.allocate() == visit.block);
  ok(cpMemFree(visit.rig.own, visit.block));
}

TEST_CASE("A managed variable outlasts its image and program while a kernel uses it",
          "[in-flight][variable]") {
  NEEDS(CP_FEATURE_HOST_FUNCTIONS, CP_FEATURE_MANAGED_VARIABLES, source());
  const Buffer out(Words{0});
  uint32_t* value = nullptr;
  const uint32_t initial = 41;
  Image image = source_image(
      "CP_EXTERN_VARIABLE uint32_t value;\n"
      "CP_KERNEL void next(CP_GLOBAL uint32_t* out) { *out = ++value; }");
  ok(register_variable(image, "value", CP_VARIABLE_KIND_MANAGED, &value, sizeof initial, &initial));
  Program program = built(image);
  CHECK(result_of(get_kernel(program, "next")) == 42);
  {
    const Gate gate(queue());
    ok(launch(queue(), get_kernel(program, "next"), shape(1, 1), out.at()));
    program.reset();
    image.reset();
    fails(cpEnqueueFill(queue(), value, "x", 1, 1), CP_RESULT_ERROR_OUT_OF_BOUNDS, {"freed"});
  }
  same(out.words(), {43});
}

TEST_CASE("The end of a program waits for the kernels that use a host variable", "[in-flight][variable]") {
  NEEDS(CP_FEATURE_HOST_FUNCTIONS, CP_FEATURE_HOST_VARIABLES, source());
  uint32_t value = 1;
  const Image image = source_image("CP_EXTERN_VARIABLE uint32_t value;\nCP_KERNEL void next() { ++value; }");
  ok(register_variable(image, "value", CP_VARIABLE_KIND_HOST, &value, sizeof value));
  Program program = built(image);
  Kernel next = get_kernel(program, "next");
  ok(launch(queue(), next, shape(1, 1)));
  Gate gate(queue());
  ok(launch(queue(), next, shape(1, 1)));
  next.reset();
  check_waits(gate, [&] {
    program.reset();
    return CP_RESULT_SUCCESS;
  });
  CHECK(value == 3);
}

TEST_CASE("A replaced build lasts for graphs and importers, and its answers for the program",
          "[in-flight][build]") {
  NEEDS(CP_FEATURE_GRAPHS, CP_FEATURE_REFLECTION, CP_FEATURE_VARIABLE_IMPORT, source());
  const Program program = built(counting_source, {.options = {"-DV=1"}});
  const Kernel next = get_kernel(program, "next");
  const cp_build_info_t info = build_info(program);
  const cp_kernel_info_t kernel = listed(cpProgramListKernels, program, device()).at(0);
  const Buffer out(Words{0});
  Graph graph;
  ok(cpQueueBeginRecording(queue()));
  CHECK(launch(queue(), next, shape(1, 1), out.at()) == CP_RESULT_SUCCESS);
  ok(cpQueueEndRecording(queue(), graph.out()));

  ok(build(program, {.options = {"-DV=10"}}));
  const Program importer =
      make_program({source_image("CP_EXTERN_VARIABLE uint32_t counter;\nCP_KERNEL void get(CP_GLOBAL "
                                 "uint32_t* out) { *out = counter; }")});
  ok(cpProgramImportVariables(importer, program));
  ok(build(importer));
  CHECK(result_of(next) == 15);

  ok(build(program, {.options = {"-DV=100"}}));
  CHECK(result_of(next) == 105);
  CHECK(result_of(get_kernel(importer, "get")) == 15);
  ok(cpEnqueueGraph(queue(), graph));
  graph.reset();
  same(out.words(), {6});
  CHECK(std::string(info.options[0]) == "-DV=1");
  CHECK(std::string(kernel.name) == "next");
}

TEST_CASE("Launches go on while another thread rebuilds", "[in-flight][build][threads]") {
  NEEDS(CP_FEATURE_VARIABLES, source());
  const Program program = built(counting_source, {.options = {"-DV=1"}});
  const Kernel next = get_kernel(program, "next");
  const Buffer out(Words{0});
  std::atomic<int> failures = 0;
  {
    const std::jthread launcher([&](const std::stop_token& stop) {
      const void* const pointer = out.at();
      const void* const arguments[] = {static_cast<const void*>(&pointer)};
      cp_launch_desc_t desc = shape(1, 1);
      desc.argument_count = 1;
      desc.arguments = arguments;
      for (int i = 1; !stop.stop_requested(); ++i)
        failures += cpEnqueueLaunch(queue(), next, &desc) || (i % 50 == 0 && cpQueueWait(queue()));
    });
    for (int round = 0; round < 6; ++round) ok(build(program, {.options = {round % 2 ? "-DV=1" : "-DV=0"}}));
  }
  CHECK(failures == 0);
  CHECK(result_of(next) > 5);
}
