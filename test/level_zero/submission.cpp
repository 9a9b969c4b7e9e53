// Each kind of variable and command, on Intel's own driver with no GPU. It executes nothing, so what counts
// is that it accepts them.
#include <unistd.h>

#include <cp/cp.hpp>
#include <set>

#include "../../conformance/harness/fault_handler.hpp"
#include "gate.hpp"

namespace {

constexpr const char* kernels = R"(
  #include <cp/kernel.h>
  CP_VARIABLE uint32_t counts[64] = {1};
  CP_CONSTANT uint32_t factor = 3;
  CP_VARIABLE uint32_t common;
  CP_KERNEL void step(CP_GLOBAL const uint32_t* in, CP_GLOBAL uint32_t* out) {
    CP_SHARED uint32_t fixed[100];
    CP_DYNAMIC_SHARED(uint32_t, more);
    fixed[cp_thread_id(0)] = more[cp_thread_id(0)] = in[cp_global_id(0)];
    cp_barrier();
    out[cp_global_id(0)] = fixed[*in] + more[*in] + counts[*in]++ * factor + common;
  })";

std::vector<cp::Device> all_devices() {
  std::vector<cp::Device> devices = cp::Device::all();
  conformance::keep_fault_handler(devices.at(0));
  return devices;
}

struct Rig {
  Rig() {
    static uint32_t* common = nullptr;
    const cp::Image image = cp::Image::from_code(kernels, "step.cu");
    image.register_managed("common", common);
    program = cp::Program(context, image);
    program.build({.policies = {"step:out=stream"}});
  }

  std::vector<cp::Device> devices = all_devices();
  cp::Context context{devices};
  cp::Program program;
};

// The driver protects the host's copy of memory that is on the device. A system call finds that out with no
// signal.
bool is_on_device(const void* pointer) {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  const bool is_protected = write(ends[1], pointer, 1) < 0;
  for (const int end : ends) close(end);
  return is_protected;
}

}  // namespace

TEST_CASE("Variables have addresses in each device's memory, and a managed one is shared") {
  const Rig rig;
  std::set<void*> addresses;
  for (const cp::Device& device : rig.devices) {
    for (const std::string name : {"counts", "factor", "common"}) {
      CAPTURE(name);
      void* const address = rig.program.variable(name).info(device).address;
      addresses.insert(address);
      cp_memory_info_t info{};
      cp::check(cpMemGetInfo(rig.context.get(), address, &info));
      CHECK(info.kind == (name == "common" ? CP_MEMORY_KIND_MANAGED : CP_MEMORY_KIND_DEVICE));
      CHECK_NOTHROW(cp::Queue(rig.context, device).write(rig.program.variable(name), 7U));
    }
  }
  CHECK(addresses.size() == 2 * rig.devices.size() + 1);
}

TEST_CASE("The driver accepts every kind of launch, and copies after each") {
  const Rig rig;
  const cp::Kernel step = rig.program.kernel("step");
  for (const cp::Device& device : rig.devices) {
    const cp::Buffer<uint32_t> in(rig.context, 1024, {.device = device.get(), .policy = CP_ACCESS_BYPASS_L2});
    const cp::Buffer<uint32_t> out(rig.context, 1024, {.device = device.get()});
    const cp::Queue queue(rig.context, device);
    uint64_t most_shared = 0;
    cp::check(cpKernelGetProperty(step.get(), device.get(), CP_KERNEL_PROPERTY_MAX_DYNAMIC_SHARED_BYTES,
                                  &most_shared));
    const cp_launch_offset_t offset{nullptr, CP_EXTENSION_LAUNCH_OFFSET, 64};
    for (const cp::LaunchShape& shape :
         std::vector<cp::LaunchShape>{{2, 64, static_cast<uint32_t>(most_shared)},
                                      {2, 64, 256, CP_LAUNCH_COOPERATIVE},
                                      {2, 64, 256, 0, &offset}}) {
      if (shape.flags && !device.has(CP_FEATURE_COOPERATIVE_LAUNCH)) continue;
      CAPTURE(shape.shared_bytes, shape.flags);
      CHECK_NOTHROW(queue.launch(step, shape, in, out));
      CHECK_NOTHROW(queue.read(out));
    }
  }
}

TEST_CASE("The driver accepts transfers, prefetches and advice for every kind of memory") {
  const std::vector<cp::Device> devices = all_devices();
  const cp::Context context(devices);
  const cp::Buffer<char> own(context, 1 << 18);
  const cp::Buffer<char> peer(context, own.size(), {.device = devices.back().get()});
  const cp::Buffer<char> pinned(context, own.size(), {.kind = CP_MEMORY_KIND_PINNED});
  const cp::Buffer<char> managed(context, own.size(), {.kind = CP_MEMORY_KIND_MANAGED});
  std::string pageable(own.size(), '.');
  const cp::Queue queue(context);
  for (char* other : {own.data() + (1 << 17), peer.data(), pinned.data(), managed.data(), pageable.data()}) {
    const cp_copy_2d_desc_t rows{nullptr, other, 100, own.data(), 64, 37, 19};
    const cp_fill_2d_desc_t stripes{nullptr, other, 100, "abcd", 4, 48, 5};
    CHECK(cpEnqueueCopy(queue.get(), own.data(), other + 1, 1000) == CP_RESULT_SUCCESS);
    CHECK(cpEnqueueCopy2D(queue.get(), &rows) == CP_RESULT_SUCCESS);
    CHECK(cpEnqueueFill(queue.get(), other + 1, "abc", 3, 90000) == CP_RESULT_SUCCESS);
    CHECK(cpEnqueueFill2D(queue.get(), &stripes) == CP_RESULT_SUCCESS);
  }
  for (cp_device_handle_t location : {devices[0].get(), devices.back().get(), cp_device_handle_t{}}) {
    for (const auto advice : {CP_ADVICE_READ_MOSTLY, CP_ADVICE_ACCESSED_BY, CP_ADVICE_NONE})
      CHECK(cpMemAdvise(context.get(), managed.data(), managed.size(), advice, location) ==
            CP_RESULT_SUCCESS);
    CHECK(cpMemAdvise(context.get(), managed.data(), managed.size(), CP_ADVICE_PREFERRED_LOCATION,
                      location ? location : devices[0].get()) == CP_RESULT_SUCCESS);
    CHECK(cpEnqueuePrefetch(queue.get(), managed.data(), managed.size(), location) == CP_RESULT_SUCCESS);
    queue.wait();
  }
}

TEST_CASE("The driver accepts a graph, again and again, and its changes") {
  const Rig rig;
  const cp::Kernel step = rig.program.kernel("step");
  for (const cp::Device& device : rig.devices) {
    const cp::Buffer<uint32_t> in(rig.context, 1024, {.kind = CP_MEMORY_KIND_MANAGED});
    const cp::Buffer<uint32_t> out(rig.context, 1024, {.device = device.get()});
    const cp::Queue queue(rig.context, device);
    cp::check(cpQueueBeginRecording(queue.get()));
    queue.fill(in, 7);
    cp::check(cpEnqueueFill(queue.get(), out.data(), "abc", 3, 3000));
    queue.launch(step, {2, 64, 256}, in, out);
    queue.copy(in.data(), out.data(), 100);
    const std::shared_ptr<cp_graph_s> graph(
        cp::detail::fetch<cp_graph_handle_t>(cpQueueEndRecording, queue.get()), cpGraphRelease);
    const void* const pointer = out.data();
    const void* const arguments[] = {static_cast<const void*>(&pointer), static_cast<const void*>(&pointer)};
    const cp_launch_desc_t other{
        .grid = {1, 1, 1}, .block = {32, 1, 1}, .argument_count = 2, .arguments = arguments};
    for (int round = 0; round < 3; ++round) {
      CHECK(cp::detail::fetch<cp_graph_info_t>(cpGraphGetInfo, graph.get()).native);
      for (int i = 0; i < 2; ++i) CHECK(cpEnqueueGraph(queue.get(), graph.get()) == CP_RESULT_SUCCESS);
      queue.wait();
      if (round == 1) CHECK(cpGraphSetLaunch(graph.get(), 0, step.get(), &other) == CP_RESULT_SUCCESS);
    }
  }
}

TEST_CASE("A compute unit holds several blocks, and a cooperative launch may have them all") {
  const Rig rig;
  const cp::Device& device = rig.devices[0];
  const cp::Kernel step = rig.program.kernel("step");
  const auto blocks = cp::detail::fetch<uint32_t>(cpKernelGetOccupancy, step.get(), device.get(), 32, 128);
  CHECK(blocks > 1);
  if (!device.has(CP_FEATURE_COOPERATIVE_LAUNCH)) return;
  const auto units =
      cp::detail::fetch<uint64_t>(cpDeviceGetProperty, device.get(), CP_DEVICE_PROPERTY_COMPUTE_UNITS);
  const cp::Buffer<uint32_t> words(rig.context, 1 << 16);
  CHECK_NOTHROW(cp::Queue(rig.context)
                    .launch(step, {static_cast<uint32_t>(blocks * units), 32, 128, CP_LAUNCH_COOPERATIVE},
                            words, words));
}

// For one Ponte Vecchio or Arc A.
TEST_CASE("Managed memory is back on the device for the kernel after a host function", "[.][migration]") {
  const Rig rig;
  const cp::Buffer<uint32_t> words(rig.context, 1024, {.kind = CP_MEMORY_KIND_MANAGED});
  const cp::Queue queue(rig.context);
  for (const auto advice : {CP_ADVICE_ACCESSED_BY, CP_ADVICE_READ_MOSTLY, CP_ADVICE_PREFERRED_LOCATION})
    cp::check(cpMemAdvise(rig.context.get(), words.data(), 64, advice, rig.devices[0].get()));
  if (GENERATE(false, true)) cp::detail::fetch<void*>(cpQueueGetNative, queue.get());
  // With no GPU the driver's waits return at once, so a last host function tells when the others have ended.
  std::promise<void> ended;
  Gate gate(queue.get());
  cp::check(cpEnqueueHostFunction(
      queue.get(), [](void* word) { *static_cast<uint32_t*>(word) = 1; }, words.data()));
  cp::check(cpEnqueuePrefetch(queue.get(), words.data(), 64, nullptr));
  queue.launch(rig.program.kernel("step"), {1, 64, 256}, words, words);
  cp::check(cpEnqueueHostFunction(
      queue.get(), [](void* promise) { static_cast<std::promise<void>*>(promise)->set_value(); }, &ended));
  gate.open();
  ended.get_future().wait();
  CHECK(is_on_device(words.data()));
  *words.data() = 2;
  CHECK_FALSE(is_on_device(words.data()));
}
