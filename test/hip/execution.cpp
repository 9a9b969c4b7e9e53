// On the stand-in, with one gfx942 and one gfx1200.
#include <future>
#include <numeric>

#include "harness.hpp"
#include "stand_in/state.hpp"

TEST_CASE("Each form of access moves the right bytes") {
  using Bytes = std::vector<unsigned char>;
  const std::vector<cp::Device> devices = cp::Device::all();
  REQUIRE(devices.size() == 2);
  const cp::Context context(devices);
  const cp::Program program(context, input("shapes.ll"));
  cp::BuildOptions options;
  for (const std::string flags : {"stream", "bypass_l1", "volatile", "stream,volatile"})
    options.variants.push_back({cp::cat('v', options.variants.size()), {"*:in=" + flags, "*:out=" + flags}});
  program.build(options);
  Bytes start(256);
  std::iota(start.begin(), start.end(), 1);

  for (const cp::Device& device : devices) {
    const cp::Buffer<unsigned char> memory(context, start.size(), {.device = device.get()});
    const cp::Queue queue(context, device);
    const auto check = [&](const char* kernel, size_t from, size_t to, uint64_t size, const Bytes& expected) {
      for (const auto& variant : options.variants) {
        INFO(device.target() << ' ' << kernel << ' ' << variant.policies[0]);
        queue.write(memory, start);
        queue.launch(program.kernel(kernel).variant(variant.name), {}, memory.data() + from,
                     memory.data() + to, size);
        CHECK(queue.read(memory) == expected);
      }
    };
    const auto check_copy = [&](const char* kernel, size_t from, size_t to, uint64_t size) {
      Bytes expected = start;
      std::copy_n(&start[from], size, &expected[to]);
      check(kernel, from, to, size, expected);
    };
    for (const auto& [kernel, size] : {std::pair{"uniform", 8},
                                       {"vector", 28},
                                       {"neighbours", 8},
                                       {"generic", 16},
                                       {"fixed_copy", 31},
                                       {"copy", 0},
                                       {"copy", 7},
                                       {"copy", 83}})
      check_copy(kernel, 16, 128, size);
    check_copy("move", 3, 10, 50);
    check_copy("move", 10, 3, 50);
    Bytes expected = start;
    std::fill_n(&expected[64], 37, start[5]);
    check("fill", 5, 64, 37, expected);
    expected = start;
    for (const size_t lane : {1, 3}) std::copy_n(&start[4 * lane], 4, &expected[64 + 4 * lane]);
    check("masked", 0, 64, 0b1010, expected);
  }
}

TEST_CASE("The caller's current device stays, and its streams are checked") {
  using namespace cp::hip;
  const std::vector<cp::Device> devices = cp::Device::all();
  REQUIRE(hipSetDevice(1) == success);
  Stream* stream = nullptr;
  REQUIRE(hipStreamCreateWithFlags(&stream, stream_non_blocking) == success);
  const cp::Context context(devices);
  {
    const cp::Buffer<int> buffer(context, 4);
    const cp::Queue queue(context);
    queue.fill(buffer, 7);
    CHECK(queue.read(buffer) == std::vector(4, 7));
  }
  int current = 0;
  hipGetDevice(&current);
  CHECK(current == 1);
  cp_queue_handle_t imported = nullptr;
  CHECK_FAILS(cp::check(cpQueueImportNative(context.get(), devices[0].get(), stream, &imported)),
              CP_RESULT_ERROR_INVALID_ARGUMENT, "device 1");
  void* const legacy = reinterpret_cast<void*>(1);
  CHECK_FAILS(cp::check(cpQueueImportNative(context.get(), devices[0].get(), legacy, &imported)),
              CP_RESULT_ERROR_UNSUPPORTED, "hipStreamLegacy");
  CHECK(hipStreamDestroy(stream) == success);
}

TEST_CASE("A grid of 2^32 threads in one dimension is refused, with the cause") {
  const cp::Context context(cp::Device::best());
  const cp::Program program(context, input("shapes.ll"));
  program.build();
  const void* const nothing = nullptr;
  CHECK_FAILS(
      cp::Queue(context).launch(program.kernel("copy"), {1U << 24, 256}, nothing, nothing, uint64_t{0}),
      CP_RESULT_ERROR_INVALID_LAUNCH, "2^32");
}

TEST_CASE("The loops that stand for system-scope atomics compute what the atomics do") {
  const cp::Context context(cp::Device::best());
  const cp::Program program(context, input("atomics.hip"));
  program.build();
  const cp::Buffer<unsigned> cells(context, 4);
  const cp::Queue queue(context);
  using Values = std::vector<unsigned>;
  const auto after = [&](const char* kernel, auto value) {
    queue.write(cells, Values{0, 4, 5, 6});
    queue.launch(program.kernel(kernel), {1, sizeof value == 4 ? 4 : 2}, cells.data(), value);
    return queue.read(cells);
  };
  CHECK(after("system_and", 3) == Values{0, 0, 1, 2});
  CHECK(after("system_or", 3) == Values{3, 7, 7, 7});
  CHECK(after("hip_xor", 3) == Values{3, 7, 6, 5});
  CHECK(after("builtin_sub", 1L) == Values{~0U, 3, 4, 6});
  CHECK(after("builtin_increment", 5) == Values{1, 5, 0, 0});
  CHECK(after("builtin_decrement", 5) == Values{5, 3, 4, 5});
}

TEST_CASE("A stream that the application captures records a launch, and refuses a cooperative one") {
  using namespace cp::hip;
  const cp::Context context(cp::Device::best());
  const cp::Program program(context, input("shapes.ll"));
  program.build();
  const cp::Buffer<char> bytes(context, 2, {.kind = CP_MEMORY_KIND_PINNED});
  std::copy_n("ab", 2, bytes.data());
  hipSetDevice(0);
  const cp::Queue queue(context);
  auto* const stream = static_cast<Stream*>(cp::detail::fetch<void*>(cpQueueGetNative, queue.get()));
  const auto copy = [&](cp_launch_flags_t flags) {
    queue.launch(program.kernel("copy"), {1, 1, 0, flags}, bytes.data(), bytes.data() + 1, uint64_t{1});
  };
  REQUIRE(hipStreamBeginCapture(stream, capture_relaxed) == success);
  CHECK_FAILS(copy(CP_LAUNCH_COOPERATIVE), CP_RESULT_ERROR_UNSUPPORTED, "captured");
  copy(0);
  Graph* graph = nullptr;
  GraphExec* executable = nullptr;
  REQUIRE(hipStreamEndCapture(stream, &graph) == success);
  REQUIRE(hipGraphInstantiateWithFlags(&executable, graph, 0) == success);
  queue.wait();
  CHECK(bytes.data()[1] == 'b');
  CHECK(hipGraphLaunch(executable, stream) == success);
  queue.wait();
  CHECK(bytes.data()[1] == 'a');
  CHECK(hipGraphExecDestroy(executable) == success);
  CHECK(hipGraphDestroy(graph) == success);
}

TEST_CASE("An allocation that bypasses the shared cache is uncached in the driver") {
  const cp::Context context(cp::Device::best());
  for (const cp_memory_flags_t flags : {cp_memory_flags_t{}, cp_memory_flags_t{CP_MEMORY_EXPORTABLE}}) {
    for (const cp_access_flags_t policy : {cp_access_flags_t{}, cp_access_flags_t{CP_ACCESS_BYPASS_L2}}) {
      cp_memory_desc_t desc{.flags = flags};
      desc.policy = policy;
      CHECK(cp::hip::stand_in_is_uncached(cp::Buffer<char>(context, 1, desc).data()) == (policy != 0));
    }
  }
}

TEST_CASE("Peer access is the driver's, and stays on there") {
  using namespace cp::hip;
  const std::vector<cp::Device> devices = cp::Device::all();
  const cp::Context context(devices);
  const auto set = [&](bool on) {
    cp::check(cpContextSetPeerAccess(context.get(), devices[0].get(), devices[1].get(), on));
  };
  const auto info = [&](size_t from) {
    return cp::detail::fetch<cp_peer_info_t>(cpContextGetPeerInfo, context.get(), devices[from].get(),
                                             devices[1 - from].get());
  };
  CHECK((info(0).accessible && !info(0).direct && !info(0).atomics && !info(1).atomics));
  hipSetDevice(0);
  set(true);
  CHECK(hipDeviceEnablePeerAccess(1, 0) == peer_already_enabled);
  set(false);
  CHECK_FALSE(info(0).direct);
  CHECK(hipDeviceEnablePeerAccess(1, 0) == peer_already_enabled);
  set(true);
  set(false);
  CHECK(hipDeviceDisablePeerAccess(1) == success);
}

TEST_CASE("A graph is made with no capture, which would fail the calls of other threads") {
  const cp::Context context(cp::Device::best());
  const cp::Buffer<int> buffer(context, 2);
  const cp::Queue queue(context);
  const size_t before = cp::hip::stand_in_captures_begun();
  cp::check(cpQueueBeginRecording(queue.get()));
  queue.fill(buffer, 7);
  auto* const graph = cp::detail::fetch<cp_graph_handle_t>(cpQueueEndRecording, queue.get());
  CHECK(cp::detail::fetch<cp_graph_info_t>(cpGraphGetInfo, graph).native);
  CHECK(cp::hip::stand_in_captures_begun() == before);
  cp::check(cpEnqueueGraph(queue.get(), graph));
  cpGraphRelease(graph);
  CHECK(queue.read(buffer) == std::vector{7, 7});
}

TEST_CASE("An event outlives the imported stream that it was recorded on") {
  using namespace cp::hip;
  const cp::Device device = cp::Device::best();
  const cp::Context context(device);
  hipSetDevice(0);
  Stream* stream = nullptr;
  REQUIRE(hipStreamCreateWithFlags(&stream, stream_non_blocking) == success);
  const cp::Event event = cp::Queue(cp::detail::fetch<cp_queue_handle_t>(cpQueueImportNative, context.get(),
                                                                         device.get(), stream))
                              .record();
  REQUIRE(hipStreamDestroy(stream) == success);
  CHECK(cpEventWait(event.get()) == CP_RESULT_SUCCESS);
  CHECK(cp::detail::fetch<bool>(cpEventIsDone, event.get()));
  CHECK_NOTHROW(cp::Queue(context).wait_for(event));
}

TEST_CASE("An event of a stream that the application has is done once that stream was waited for") {
  const cp::Context context(cp::Device::best());
  const cp::Queue queue(context);
  auto* const stream = static_cast<cp::hip::Stream*>(cp::detail::fetch<void*>(cpQueueGetNative, queue.get()));
  int late = 0;
  for (int i = 0; i < 200; ++i) {
    const cp::Event event = queue.record();
    cp::hip::hipStreamSynchronize(stream);
    late += !cp::detail::fetch<bool>(cpEventIsDone, event.get());
  }
  CHECK(late == 0);
}

TEST_CASE("A prefetch to another device keeps its place in the default stream") {
  const std::vector<cp::Device> devices = cp::Device::all();
  const cp::Context context(devices);
  const cp::Buffer<int> managed(context, 2, {.kind = CP_MEMORY_KIND_MANAGED});
  const cp::Queue queue(
      cp::detail::fetch<cp_queue_handle_t>(cpQueueImportNative, context.get(), devices[0].get(), nullptr));
  queue.fill(managed, 1);
  CHECK(cpEnqueuePrefetch(queue.get(), managed.data(), managed.bytes(), devices[1].get()) ==
        CP_RESULT_SUCCESS);
  queue.fill(managed, 2);
  CHECK(queue.read(managed) == std::vector{2, 2});
}

TEST_CASE("The errors that libcp meets do not stay for the application's hipGetLastError") {
  using namespace cp::hip;
  const std::vector<cp::Device> devices = cp::Device::all();
  const cp::Context context(devices);
  const auto reach_peer = [&] {
    cp::check(cpContextSetPeerAccess(context.get(), devices[0].get(), devices[1].get(), true));
    cp::check(cpContextSetPeerAccess(context.get(), devices[0].get(), devices[1].get(), false));
  };
  const auto allocate_too_much = [&] {
    CHECK_FAILS(cp::Buffer<char>(context, stand_in::device_bytes + 1), CP_RESULT_ERROR_OUT_OF_MEMORY,
                "allocating");
  };
  hipGetLastError();
  reach_peer();
  reach_peer();  // HIP answers that the access is already on.
  CHECK(hipGetLastError() == success);
  allocate_too_much();
  CHECK(hipGetLastError() == success);

  hipSetDevice(0);
  REQUIRE(hipDeviceEnablePeerAccess(1, 0) == peer_already_enabled);
  cp::Queue(context).wait();
  CHECK(hipGetLastError() == peer_already_enabled);
  CHECK(hipDeviceDisablePeerAccess(1) == success);
}

TEST_CASE("Copies and fills in pinned or managed memory do not wait for the queue") {
  const cp::Context context(cp::Device::best());
  const cp::Buffer<int> from(context, 6, {.kind = GENERATE(CP_MEMORY_KIND_PINNED, CP_MEMORY_KIND_MANAGED)});
  const cp::Buffer<int> to(context, 6, {.kind = GENERATE(CP_MEMORY_KIND_PINNED, CP_MEMORY_KIND_MANAGED)});
  const bool in_graph = GENERATE(false, true);
  const cp::Queue queue(context);
  const auto transfer = [&] {
    const int pattern[] = {1, 2, 3};
    cp::check(cpEnqueueFill(queue.get(), from.data(), pattern, sizeof pattern, from.bytes()));
    cp::check(cpEnqueueCopy(queue.get(), to.data(), from.data(), from.bytes()));
    cp_copy_2d_desc_t column{
        .destination = to.data(), .source = from.data() + 2, .width = sizeof(int), .height = 2};
    column.destination_pitch = column.source_pitch = sizeof pattern;
    cp::check(cpEnqueueCopy2D(queue.get(), &column));
  };
  cp_graph_handle_t graph = nullptr;
  if (in_graph) {
    cp::check(cpQueueBeginRecording(queue.get()));
    transfer();
    graph = cp::detail::fetch<cp_graph_handle_t>(cpQueueEndRecording, queue.get());
  }
  std::fill_n(to.data(), 6, 0);

  // The queue is held until the calls have returned. The limit only ends a test that has failed.
  std::promise<void> returned;
  std::future<void> signal = returned.get_future();
  const auto hold = [](void* data) {
    static_cast<std::future<void>*>(data)->wait_for(std::chrono::seconds(10));
  };
  cp::check(cpEnqueueHostFunction(queue.get(), hold, &signal));
  in_graph ? cp::check(cpEnqueueGraph(queue.get(), graph)) : transfer();
  CHECK(to.data()[0] == 0);
  returned.set_value();
  queue.wait();
  CHECK(std::vector(to.data(), to.data() + 6) == std::vector{3, 2, 3, 3, 2, 3});
  if (graph) cpGraphRelease(graph);
}

TEST_CASE("An event of a stream that is being captured can be asked about, and the capture goes on") {
  using namespace cp::hip;
  const cp::Context context(cp::Device::best());
  const cp::Queue queue(context);
  const cp::Event earlier = queue.record();
  auto* const stream = static_cast<Stream*>(cp::detail::fetch<void*>(cpQueueGetNative, queue.get()));
  const cp::Event later = queue.record();
  hipSetDevice(0);
  REQUIRE(hipStreamBeginCapture(stream, capture_relaxed) == success);
  for (const cp::Event* event : {&earlier, &later}) {
    event->wait();
    CHECK(cp::detail::fetch<bool>(cpEventIsDone, event->get()));
  }
  Graph* graph = nullptr;
  REQUIRE(hipStreamEndCapture(stream, &graph) == success);
  CHECK(hipGraphDestroy(graph) == success);
}

TEST_CASE("A GPU takes the entry of a bundle that fits its modes") {
  const auto bundle_for = [](const char* target) {
    return Built(target, input("shapes.ll")).output(CP_OUTPUT_BUNDLE);
  };
  const std::string fitting = bundle_for("gfx942:xnack-");
  const std::string other = bundle_for("gfx942:xnack+");
  const cp::Device device = cp::Device::all()[0];  // It is a gfx942:sramecc+:xnack-.
  CHECK(std::string(device.target()) == "gfx942");
  const auto built_for = [&](const std::string& bundle, const cp::BuildOptions& options = {}) {
    const cp::Program program(cp::Context(device), cp::Image::from_code(bundle, "modes.bundle"));
    program.build(options);
    return std::string(program.build_info(device).target);
  };
  CHECK(built_for(fitting + other) == "gfx942:xnack-");
  CHECK(built_for(other + fitting) == "gfx942:xnack-");
  CHECK(built_for(fitting + other, {.options = {"--offload-arch=gfx942:sramecc+:xnack-"}}) == "gfx942");
  CHECK_FAILS(built_for(other), CP_RESULT_ERROR_INVALID_IMAGE, "gfx942:xnack+");
}

TEST_CASE("The stand-in refuses what HIP's documents forbid") {
  using namespace cp::hip;
  Stream* stream = nullptr;
  Event* event = nullptr;
  void* memory = nullptr;
  hipSetDevice(0);
  hipStreamCreateWithFlags(&stream, stream_non_blocking);
  hipMalloc(&memory, 16);
  CHECK(hipMemsetD8Async(memory, 0, 17, stream) == invalid_value);
  CHECK(hipHostFree(memory) == invalid_value);
  hipSetDevice(1);
  hipEventCreateWithFlags(&event, 0);
  CHECK(hipMemsetD8Async(memory, 0, 16, stream) == invalid_handle);
  hipSetDevice(0);
  CHECK(hipEventRecord(event, stream) == invalid_handle);
  CHECK(hipFree(memory) == success);
  CHECK(hipEventDestroy(event) == success);
  CHECK(hipStreamDestroy(stream) == success);
  CHECK(hipStreamSynchronize(stream) == invalid_handle);
}
