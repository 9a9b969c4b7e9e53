// libcp beside an application that captures its streams, in the strictest mode. This runs on the cuda and hip
// adapters, with a stand-in driver or a real one; CAPTURED_DRIVER in the environment names the library.
#include <future>
#include <optional>
#include <thread>

#include "catch.hpp"
#include "failure.hpp"
#include "support/files.hpp"
#include "support/library.hpp"

namespace {

using namespace std::chrono_literals;
using Graph = cp::detail::Counted<cp_graph_handle_t, cpGraphRetain, cpGraphRelease>;

const cp::Library& driver() {
  static const cp::Library library(cp::environment("CAPTURED_DRIVER"));
  return library;
}

bool on_cuda() { return driver().find("cuInit") != nullptr; }

// Calls one of the functions that the two drivers have alike. It must succeed.
template <class... Arguments>
void call(const char* of_cuda, const char* of_hip, Arguments... arguments) {
  const char* name = on_cuda() ? of_cuda : of_hip;
  INFO(name);
  REQUIRE(reinterpret_cast<int (*)(Arguments...)>(driver().require(name))(arguments...) == 0);
}

// Only a stand-in tells.
std::optional<size_t> loaded_modules() {
  auto* const count = reinterpret_cast<size_t (*)()>(driver().find("stand_in_loaded_modules"));
  return count ? std::optional(count()) : std::nullopt;
}

// Holds a queue until it is opened, or for some seconds at most.
class Gate {
 public:
  explicit Gate(const cp::Queue& queue) {
    const auto wait = [](void* data) {
      std::unique_ptr<std::future<void>>(static_cast<std::future<void>*>(data))->wait_for(10s);
    };
    cp::check(cpEnqueueHostFunction(queue.get(), wait, new std::future(open_.get_future())));
  }
  void open() { open_.set_value(); }

 private:
  std::promise<void> open_;  // Its end opens the gate too.
};

// What the application does with the driver.
class Application {
 public:
  Application() {
    if (on_cuda()) {
      call("cuCtxPushCurrent_v2", "",
           cp::detail::fetch<void*>(cpContextGetNative, context.get(), device.get()));
    }
    call("cuStreamCreate", "hipStreamCreateWithFlags", &stream, 1U);
  }
  Application(const Application&) = delete;
  Application& operator=(const Application&) = delete;
  ~Application() {
    void* popped = nullptr;
    if (on_cuda()) reinterpret_cast<int (*)(void**)>(driver().find("cuCtxPopCurrent_v2"))(&popped);
  }

  cp::Queue import() const {
    return cp::Queue(
        cp::detail::fetch<cp_queue_handle_t>(cpQueueImportNative, context.get(), device.get(), stream));
  }

  cp::Program build(const cp::Context& in, int step) const {
    cp::Program program(in, cp::Image::from_code(R"(
      #include <cp/kernel.h>
      CP_KERNEL void add(CP_GLOBAL int* out) { *out += STEP; })",
                                                 "add.cu"));
    program.build({.options = {"-DSTEP=" + std::to_string(step)}});
    return program;
  }

  void begin() const { call("cuStreamBeginCapture_v2", "hipStreamBeginCapture", stream, 0); }

  // This fails if anything has ended or invalidated the capture.
  void end() {
    void* graph = nullptr;
    call("cuStreamEndCapture", "hipStreamEndCapture", stream, &graph);
    call("cuGraphInstantiateWithFlags", "hipGraphInstantiateWithFlags", &executable_, graph, 0ULL);
    call("cuGraphDestroy", "hipGraphDestroy", graph);
  }

  void wait() const { call("cuStreamSynchronize", "hipStreamSynchronize", stream); }

  void replay_and_destroy() {
    call("cuGraphLaunch", "hipGraphLaunch", executable_, stream);
    wait();
    call("cuGraphExecDestroy", "hipGraphExecDestroy", executable_);
  }

  const cp::Library& loaded = driver();  // First, so that the adapter finds this one.
  cp::Device device = cp::Device::best();
  cp::Context context{device};
  void* stream = nullptr;

 private:
  void* executable_ = nullptr;
};

Graph record_launch(const cp::Queue& queue, const cp::Program& program, const cp::Buffer<int>& out) {
  cp::check(cpQueueBeginRecording(queue.get()));
  queue.launch(program.kernel("add"), {}, out);
  return Graph(cp::detail::fetch<cp_graph_handle_t>(cpQueueEndRecording, queue.get()));
}

}  // namespace

TEST_CASE_METHOD(Application, "Everything may be released during a capture, which goes on") {
  const bool known = GENERATE(true, false);
  CAPTURE(known);
  const auto modules = loaded_modules();
  const cp::Queue imported = known ? import() : cp::Queue(context);
  {
    const cp::Context released = GENERATE(true, false) ? context : cp::Context(cp::Device::all());
    if (released.get() != context.get() && cp::Device::all().size() > 1)
      cpContextSetPeerAccess(released.get(), device.get(), cp::Device::all()[1].get(), true);
    const cp::Buffer<int> out(released, 1);
    const cp::Buffer<int> pinned(released, 1, {.kind = CP_MEMORY_KIND_PINNED});
    const cp::Buffer<int> exportable(released, 1, {.flags = CP_MEMORY_EXPORTABLE});
    const cp::Queue queue(released);
    const cp::Program program = build(released, 1);
    const Graph graph = record_launch(queue, program, out);
    cp::check(cpEnqueueGraph(queue.get(), graph.get()));
    if (device.has(CP_FEATURE_L2_WINDOW)) {  // The context's end then gives back a part of the cache.
      const cp_launch_l2_window_t window{nullptr, CP_EXTENSION_LAUNCH_L2_WINDOW, out.data(), out.bytes()};
      queue.launch(program.kernel("add"), {.extension = &window}, out);
    }
    const cp::Event event = queue.record();
    begin();
  }
  cp::check(cpMemTrimPool(context.get(), device.get(), 0));
  end();
  replay_and_destroy();
  imported.wait();
  CHECK(loaded_modules() == modules);
}

TEST_CASE_METHOD(Application, "Allocating, building and waiting elsewhere leave a capture alone") {
  const cp::Queue imported = import();
  const cp::Event earlier = imported.record();
  const cp::Buffer<int> out(context, 1000);
  begin();
  const cp::Queue other(context);
  const cp::Buffer<int> fresh(context, 1 << 20);
  other.fill(fresh, 0);
  other.launch(build(context, 2).kernel("add"), {}, fresh);
  other.record().wait();
  other.wait();
  earlier.wait();
  imported.fill(out, 7, CP_ACCESS_STREAM);
  CHECK_FAILS(imported.wait(), CP_RESULT_ERROR_UNSUPPORTED, "being captured");
  CHECK_FAILS(cp::check(cpEnqueueFree(imported.get(), out.data())), CP_RESULT_ERROR_UNSUPPORTED,
              "being captured");
  end();
  replay_and_destroy();
  CHECK(other.read(out) == std::vector(1000, 7));
}

TEST_CASE_METHOD(Application, "A block that is freed during a capture waits for the work from before it") {
  const cp::Queue imported = import();
  std::optional<cp::Buffer<int>> block(std::in_place, context, 1000);
  const int* const address = block->data();
  Gate gate(imported);
  imported.fill(*block, 1);
  begin();
  block.reset();
  const cp::Buffer<int> during(context, 1000);
  end();
  const cp::Buffer<int> after(context, 1000);
  CHECK(during.data() != address);
  CHECK(after.data() != address);
  gate.open();
  replay_and_destroy();
  imported.wait();
  CHECK(cp::Buffer<int>(context, 1000).data() == address);
}

TEST_CASE_METHOD(Application, "A block waits for an imported queue that was released with work running") {
  const bool captured = GENERATE(false, true);
  CAPTURE(captured);
  cp::Queue imported = import();
  std::optional<cp::Buffer<int>> block(std::in_place, context, 1000,
                                       cp_memory_desc_t{.kind = CP_MEMORY_KIND_PINNED});
  const int* const address = block->data();
  std::fill_n(block->data(), 1000, 0);
  Gate gate(imported);
  imported.fill(*block, 1);
  if (captured) begin();
  imported = {};
  // The next buffer either is another one, or comes only after the fill.
  auto next = std::async(std::launch::async, [&] {
    block.reset();
    return cp::Buffer<int>(context, 1000, {.kind = CP_MEMORY_KIND_PINNED}).data();
  });
  const bool early = next.wait_for(200ms) == std::future_status::ready;
  gate.open();
  CHECK((next.get() != address || !early));
  if (captured) end();
  captured ? replay_and_destroy() : wait();
  call("cuStreamDestroy_v2", "hipStreamDestroy", stream);
  const auto pending = [&] {
    return cp::detail::fetch<cp_pool_info_t>(cpMemGetPoolInfo, context.get(), device.get()).pending_bytes;
  };
  // On hip the word travels through a second stream.
  for (const auto end = std::chrono::steady_clock::now() + 10s;
       pending() && std::chrono::steady_clock::now() < end;)
    std::this_thread::yield();
  CHECK(pending() == 0);
}

TEST_CASE_METHOD(Application, "A queue that lives within one capture holds no block back") {
  const cp::Queue held(cp::Context{device});
  const cp::Buffer<int> out(context, 1);
  std::optional<cp::Buffer<int>> block(std::in_place, context, 1000);
  const int* const address = block->data();
  Gate gate(held);  // A wait for the device would last until this opens.
  begin();
  import().fill(out, 1);
  auto freed = std::async(std::launch::async, [&] { block.reset(); });
  CHECK(freed.wait_for(5s) == std::future_status::ready);
  gate.open();
  freed.get();
  CHECK(cp::Buffer<int>(context, 1000).data() == address);
  end();
  replay_and_destroy();
}

TEST_CASE_METHOD(Application, "The application's graph keeps the builds of its kernels") {
  const auto modules = loaded_modules();
  const cp::Queue imported = import();
  const cp::Buffer<int> out(context, 1);
  imported.write(out, {0});
  cp::Program released_during = build(context, 1);
  cp::Program released_after = build(context, 10);
  cp::Program rebuilt = build(context, 100);
  Graph graph = record_launch(imported, build(context, 1000), out);
  int calls = 0;
  begin();
  for (const cp::Program* program : {&released_during, &released_after, &rebuilt}) {
    const void* const pointer = out.data();
    const void* const arguments[] = {static_cast<const void*>(&pointer)};
    const cp_launch_desc_t desc{
        .grid = {1, 1, 1}, .block = {1, 1, 1}, .argument_count = 1, .arguments = arguments};
    const cp::Kernel kernel = program->kernel("add");
    cp::detail::fetch<uint64_t>(cpKernelGetProperty, kernel.get(), device.get(),
                                CP_KERNEL_PROPERTY_REGISTERS);
    cp::check(cpEnqueueLaunch(imported.get(), kernel.get(), &desc));
  }
  cp::check(cpEnqueueGraph(imported.get(), graph.get()));
  cp::check(cpEnqueueHostFunction(imported.get(), [](void* count) { ++*static_cast<int*>(count); }, &calls));
  released_during = {};
  graph = {};
  end();
  released_after = {};
  rebuilt.build({.options = {"-DSTEP=0"}});
  imported.wait();
  if (modules) CHECK(loaded_modules() == *modules + 5);
  replay_and_destroy();
  CHECK(imported.read(out)[0] + calls == 1112);
  imported.wait();
  if (modules && on_cuda()) CHECK(loaded_modules() == *modules + 1);
}

TEST_CASE_METHOD(Application, "A queue's own stream outlasts the queue while it is captured") {
  cp::Queue owner(context);
  const cp::Buffer<int> out(context, 1);
  stream = cp::detail::fetch<void*>(cpQueueGetNative, owner.get());
  begin();
  owner.fill(out, 3);
  owner = {};
  end();
  replay_and_destroy();
  CHECK(cp::Queue(context).read(out)[0] == 3);
}

TEST_CASE_METHOD(Application,
                 "Each free behind a busy stream takes a few calls of the driver, however many there are") {
  auto* const calls = reinterpret_cast<size_t (*)()>(driver().find("stand_in_call_count"));
  const bool in_queue = GENERATE(true, false);
  const cp::Queue imported = import();
  std::vector<void*> blocks(2000);
  for (void*& block : blocks) cp::check(cpMemAlloc(context.get(), 256, nullptr, &block));
  Gate gate(imported);
  const size_t before = calls ? calls() : 0;
  for (void* block : blocks)
    cp::check(in_queue ? cpEnqueueFree(imported.get(), block) : cpMemFree(context.get(), block));
  if (calls) CHECK(calls() - before < 5 * blocks.size());
  CHECK(cp::detail::fetch<cp_pool_info_t>(cpMemGetPoolInfo, context.get(), device.get()).pending_bytes ==
        256 * blocks.size());
  gate.open();
  imported.wait();
}

TEST_CASE_METHOD(Application, "A full device waits for the blocks that are pending") {
  if (!loaded_modules()) return;  // A real device is too large to fill, and may be shared.
  const size_t total = device.property(CP_DEVICE_PROPERTY_MEMORY_BYTES);
  const cp::Queue queue(context);
  const cp::Buffer<char> most(context, total - total / 8);
  std::optional<cp::Buffer<char>> pending(std::in_place, context, total / 10);
  Gate gate(queue);
  pending.reset();
  auto allocated = std::async(std::launch::async,
                              [&] { return failure_of([&] { cp::Buffer<char>(context, total / 10); }); });
  CHECK(allocated.wait_for(50ms) == std::future_status::timeout);
  gate.open();
  CHECK(allocated.get().message.empty());
}
