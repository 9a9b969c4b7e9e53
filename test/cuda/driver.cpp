// What the cuda adapter sends to each of the stand-in driver's two devices: an sm_80, and an sm_90 with HMM.
#include <cstring>
#include <thread>

#include "catch.hpp"
#include "failure.hpp"
#include "stand_in.hpp"

namespace {

using Lines = std::vector<std::string>;

constexpr const char* source = R"(
#ifndef V
#define V 0
#endif
__device__ int counter;
extern "C" __global__ void add(int* out, const int* in) { *out = *in + V + counter; }
)";

// "device: detail" of each call to `function` since the last look.
Lines sent(const std::string& function) {
  Lines lines;
  for (const auto& call : stand_in::take_calls()) {
    if (call.function == function) lines.push_back(std::to_string(call.device) + ": " + call.detail);
  }
  return lines;
}

CUcontext current() {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  return context;
}

struct TwoDevices {
  TwoDevices() { stand_in::take_calls(); }

  std::vector<cp::Device> devices = cp::Device::all();
  cp::Device a = devices.at(0);
  cp::Device b = devices.at(1);
  cp::Context context{devices};
  cp::Queue on_a{context, a};
  cp::Queue on_b{context, b};
  cp::Program program{context, cp::Image::from_code(source, "add.cu")};
  // For kernels that only need somewhere to read and write. Both devices reach pinned memory.
  cp::Buffer<int> pinned{context, 1, {.kind = CP_MEMORY_KIND_PINNED}};
  int* cell = pinned.data();
};

}  // namespace

TEST_CASE_METHOD(TwoDevices, "each device gets a binary for its own architecture, and its own launches") {
  program.build();
  CHECK(sent("cuModuleLoadDataEx") == Lines{"0: sm_80", "1: sm_90"});
  on_b.launch(program.kernel("add"), {2, 32}, cell, cell);
  on_a.launch(program.kernel("add"), {3, 64}, cell, cell);
  CHECK(sent("cuLaunchKernel") == Lines{"1: add grid 2 block 32", "0: add grid 3 block 64"});
}

TEST_CASE_METHOD(TwoDevices, "a build for one device sends nothing to the other") {
  program.build({.devices = {a}, .options = {"-DV=111"}});
  CHECK(sent("cuModuleLoadDataEx") == Lines{"0: sm_80"});
  CHECK_FAILS(on_b.launch(program.kernel("add"), {}, cell, cell), CP_RESULT_ERROR_NOT_BUILT,
              "not built for cuda:1 (sm_90); it is built for cuda:0 (sm_80)");
  stand_in::take_calls();

  program.build({.devices = {b}, .options = {"-DV=222"}, .policies = {"add:in=stream"}});
  for (const auto& call : stand_in::take_calls()) CHECK(call.device == 1);
  CHECK_THAT(std::string(program.output(a, CP_OUTPUT_LOWERED)), contains("111") && !contains("222"));
  CHECK_THAT(std::string(program.output(b, CP_OUTPUT_LOWERED)), contains("222") && !contains("111"));
  CHECK(program.report(a).empty());
  CHECK(program.report(b).size() == 1);
}

TEST_CASE_METHOD(TwoDevices, "a binary that suits one device fails on the other alone") {
  program.build({.devices = {b}});
  const cp::Program loaded(context, cp::Image::from_code(program.output(b, CP_OUTPUT_BINARY), "add.cubin"));
  CHECK_FAILS(loaded.build(), CP_RESULT_ERROR_INVALID_IMAGE,
              "cuda:0 (sm_80): add.cubin is a cubin for sm_90");
  CHECK(loaded.build_info(a).state == CP_BUILD_STATE_FAILED);
  on_b.launch(loaded.kernel("add"), {}, cell, cell);
  CHECK(sent("cuLaunchKernel") == Lines{"1: add grid 1 block 1"});
}

TEST_CASE_METHOD(TwoDevices, "a bundle gives each device its own entry") {
  program.build();
  const std::string bundle =
      std::string(program.output(b, CP_OUTPUT_BUNDLE)).append(program.output(a, CP_OUTPUT_BUNDLE));
  stand_in::take_calls();
  cp::Program(context, cp::Image::from_code(bundle, "both.cpb")).build();
  CHECK(sent("cuModuleLoadDataEx") == Lines{"0: sm_80", "1: sm_90"});
}

TEST_CASE_METHOD(TwoDevices, "a device variable has one instance on each device") {
  program.build();
  on_a.write(program.variable("counter"), 11);
  on_b.write(program.variable("counter"), 22);
  CHECK(on_a.read<int>(program.variable("counter")) == 11);
  CHECK(on_b.read<int>(program.variable("counter")) == 22);
}

TEST_CASE_METHOD(TwoDevices,
                 "a host variable is bound by address, and pinned once, only for a device without HMM") {
  static int table[5];
  const auto image =
      cp::Image::from_code("extern __device__ int table[5]; __global__ void k() { ++table[1]; }", "k.cu");
  image.register_variable("table", table, CP_VARIABLE_KIND_HOST);
  const size_t before = stand_in::live_objects();
  {
    const cp::Program first(context, image);
    first.build({.devices = {b}});
    CHECK(sent("cuMemHostRegister").empty());
    CHECK(first.variable("table").info(b).memory == CP_MEMORY_KIND_PAGEABLE);

    first.build({.devices = {a}});
    CHECK(sent("cuMemHostRegister") == Lines{"0: 20"});
    CHECK(first.variable("table").info(a).memory == CP_MEMORY_KIND_REGISTERED);
    CHECK(first.variable("table").info(a).mechanism == CP_MECHANISM_POINTER_SLOT);

    cp::Program(context, image).build();
    const std::string address = std::to_string(reinterpret_cast<uintptr_t>(table));
    CHECK(sent("cuMemcpyAsync") == Lines{"0: " + address, "1: " + address});
  }
  CHECK(stand_in::live_objects() == before);
}

TEST_CASE_METHOD(TwoDevices, "a host variable stays pinned until the last program that uses it ends") {
  static int value;
  const auto image =
      cp::Image::from_code("extern __device__ int value; __global__ void k() { ++value; }", "k.cu");
  image.register_variable("value", value, CP_VARIABLE_KIND_HOST);
  std::array programs = {cp::Program(context, image), cp::Program(context, image)};
  for (const cp::Program& each : programs) each.build({.devices = {a}});
  programs[0] = {};
  CHECK(sent("cuMemHostUnregister").empty());
  programs[1] = {};
  CHECK(sent("cuMemHostUnregister").size() == 1);
}

TEST_CASE_METHOD(TwoDevices, "10,000 launches are 10,000 driver calls, and nothing else") {
  program.build({.devices = {a}});
  const cp::Kernel add = program.kernel("add");
  on_a.launch(add, {}, cell, cell);
  stand_in::take_calls();
  for (int i = 0; i < 10000; ++i) on_a.launch(add, {1, 1, 100 << 10}, cell, cell);
  const auto calls = stand_in::take_calls();
  CHECK(calls.size() == 10000);
  CHECK(std::ranges::count(calls, "cuLaunchKernel", &stand_in::Call::function) == 10000);
}

TEST_CASE_METHOD(TwoDevices,
                 "launch attributes reach the device that has them, and are refused on the other") {
  program.build();
  const cp_launch_cluster_t cluster{nullptr, CP_EXTENSION_LAUNCH_CLUSTER, {2, 1, 1}};
  const cp::LaunchShape shape{4, 32, 0, CP_LAUNCH_DEPENDENT, &cluster};
  CHECK_FAILS(on_a.launch(program.kernel("add"), shape, cell, cell), CP_RESULT_ERROR_UNSUPPORTED,
              "cuda:0 (sm_80)");
  on_b.launch(program.kernel("add"), shape, cell, cell);
  CHECK(sent("cuLaunchKernelEx") == Lines{"1: add grid 4 block 32 attribute 6 attribute 4"});
  CHECK_FAILS(on_a.launch(program.kernel("add"), {1, 1, 200 << 10}, cell, cell),
              CP_RESULT_ERROR_INVALID_LAUNCH, "166912");
  CHECK_NOTHROW(on_b.launch(program.kernel("add"), {1, 1, 200 << 10}, cell, cell));
}

TEST_CASE_METHOD(TwoDevices, "an L2 window keeps the share that the driver really set aside") {
  program.build();
  const cp::Buffer<char> data(context, 4 << 20, {.device = b.get()});
  const cp_launch_l2_window_t window{nullptr, CP_EXTENSION_LAUNCH_L2_WINDOW, data.data(), data.size()};
  const auto launch = [&] { on_b.launch(program.kernel("add"), {1, 1, 0, 0, &window}, cell, cell); };
  setenv("CUDA_STAND_IN_PERSISTING", "0", 1);
  CHECK_FAILS(launch(), CP_RESULT_ERROR_UNSUPPORTED, "sets no cache aside");
  setenv("CUDA_STAND_IN_PERSISTING", "1048576", 1);
  launch();
  unsetenv("CUDA_STAND_IN_PERSISTING");
  launch();
  CHECK(sent("cuLaunchKernelEx") == Lines{"1: add grid 1 block 1 attribute 1 keeping 25%",
                                          "1: add grid 1 block 1 attribute 1 keeping 100%"});
}

TEST_CASE_METHOD(TwoDevices, "prefetch and advice name the location") {
  const cp::Buffer<int> managed(context, 64, {nullptr, CP_MEMORY_KIND_MANAGED});
  cp::check(cpEnqueuePrefetch(on_a.get(), managed.data(), 256, b.get()));
  cp::check(cpEnqueuePrefetch(on_b.get(), managed.data(), 256, nullptr));
  CHECK(sent("cuMemPrefetchAsync") == Lines{"0: 1", "1: host"});
  cp::check(cpMemAdvise(context.get(), managed.data(), 256, CP_ADVICE_PREFERRED_LOCATION, b.get()));
  CHECK(sent("cuMemAdvise") == Lines{"1: 3 1"});
}

TEST_CASE_METHOD(TwoDevices, "no call changes the caller's current context") {
  void* foreign = nullptr;
  cp::check(cpContextGetNative(context.get(), b.get(), &foreign));
  auto* const held = GENERATE(true, false) ? static_cast<CUcontext>(foreign) : nullptr;
  Failure failure;
  CUcontext after = nullptr;
  std::thread([&] {
    if (held) cuCtxPushCurrent(held);
    failure = failure_of([&] {
      program.build();
      const cp::Buffer<int> buffer(context, 4);
      cp_queue_handle_t imported = nullptr;
      cp::check(cpQueueImportNative(context.get(), a.get(), nullptr, &imported));
      for (const cp::Queue& queue : {on_a, cp::Queue(imported)}) {
        queue.fill(buffer, 7);
        queue.launch(program.kernel("add"), {}, buffer, buffer);
        queue.record().wait();
      }
    });
    after = current();
  }).join();
  CHECK(failure.message.empty());
  CHECK(after == held);
  CHECK(sent("cuLaunchKernel") == Lines{"0: add grid 1 block 1", "0: add grid 1 block 1"});
}

TEST_CASE_METHOD(TwoDevices, "a stream of another device's context is refused") {
  void* stream = nullptr;
  cp::check(cpQueueGetNative(on_b.get(), &stream));
  cp_queue_handle_t imported = nullptr;
  CHECK_FAILS(cp::check(cpQueueImportNative(context.get(), a.get(), stream, &imported)),
              CP_RESULT_ERROR_INVALID_ARGUMENT, "another CUcontext");
}

TEST_CASE_METHOD(TwoDevices, "any pattern fills at any alignment, from the driver's aligned fills") {
  const size_t length = GENERATE(1, 2, 3, 4, 8, 13, 256);
  const size_t offset = GENERATE(0, 1, 2);
  std::string pattern;
  for (size_t i = 0; i < length; ++i) pattern += static_cast<char>(i + 1);
  const size_t width = 7 * length;
  const size_t pitch = width + 5;
  const cp::Buffer<char> buffer(context, 3 * pitch + offset);
  on_a.fill(buffer, '.');
  const cp_fill_2d_desc_t desc{nullptr, buffer.data() + offset, pitch, pattern.data(), length, width, 3};
  cp::check(cpEnqueueFill2D(on_a.get(), &desc));
  std::vector<char> expected(buffer.size(), '.');
  for (size_t i = 0; i < 3 * width; ++i)
    expected[offset + i / width * pitch + i % width] = pattern[i % length];
  CHECK(on_a.read(buffer) == expected);
}

TEST_CASE_METHOD(TwoDevices,
                 "a graph's replay is one driver call, and a changed launch updates it in place") {
  program.build({.devices = {b}, .variants = {{"streamed", {"add:in=stream"}}}});
  cp::check(cpQueueBeginRecording(on_b.get()));
  on_b.launch(program.kernel("add"), {1, 32}, cell, cell);
  on_b.launch(program.kernel("add"), {2, 32}, cell, cell);
  cp_graph_handle_t graph = nullptr;
  cp::check(cpQueueEndRecording(on_b.get(), &graph));
  stand_in::take_calls();
  cp::check(cpEnqueueGraph(on_b.get(), graph));
  CHECK(stand_in::take_calls().size() == 1);

  const void* const arguments[] = {&cell, &cell};
  const cp_launch_desc_t desc{nullptr, {5, 1, 1}, {32, 1, 1}, 0, 0, 2, arguments};
  cp::check(cpGraphSetLaunch(graph, 1, program.kernel("add").variant("streamed").get(), &desc));
  cp::check(cpEnqueueGraph(on_b.get(), graph));
  CHECK(sent("cuGraphInstantiate").empty());
  cp::check(cpEnqueueGraph(on_b.get(), graph));
  CHECK(
      sent("cuGraphLaunch") ==
      Lines{
          "1: cuLaunchKernel add grid 1 block 32;cuLaunchKernel add__cp_variant_streamed grid 5 block 32;"});
  cp::check(cpGraphRelease(graph));
}

TEST_CASE_METHOD(TwoDevices, "a full device gets the pool's blocks back, and the allocation is tried again") {
  cp::check(cpMemSetPoolLimit(context.get(), a.get(), stand_in::device_bytes));
  const size_t most = stand_in::device_bytes / 10 * 9;
  static_cast<void>(cp::Buffer<char>(context, most / 2));
  CHECK(sent("cuMemFree").empty());
  const cp::Buffer<char> large(context, most);
  CHECK(sent("cuMemFree").size() == 1);
  CHECK_FAILS(cp::Buffer<char>(context, most), CP_RESULT_ERROR_OUT_OF_MEMORY, "cuda:0");
}

TEST_CASE_METHOD(TwoDevices, "an enqueue that the driver fails waits for what it has left in the queue") {
  const cp::Buffer<int> buffer(context, 4);
  stand_in::set_lasting_error(CUDA_ERROR_UNKNOWN);
  const cp_result_t result = cpEnqueueFill(on_a.get(), buffer.data(), "abc", 3, 12);
  stand_in::set_lasting_error(CUDA_SUCCESS);
  CHECK(result == CP_RESULT_ERROR_DRIVER);
  CHECK(sent("cuStreamSynchronize").size() == 1);
}

TEST_CASE_METHOD(TwoDevices, "events are reused") {
  for (int i = 0; i < 100; ++i) on_a.record();
  CHECK(sent("cuEventCreate").size() == 1);
}
