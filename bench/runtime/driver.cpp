// The cuda adapter against the raw driver, with the same binary, context and streams.
#include <barrier>
#include <thread>

#include "cuda.hpp"

namespace cp::bench {
namespace {

constexpr const char* source = R"(
extern "C" __global__ void small(float* out, const float* in, float factor, int count) {
  if (threadIdx.x < count) out[threadIdx.x] = in[threadIdx.x] * factor;
}
)";

struct Rig {
  Rig() {
    program.build();
    kernel = program.kernel("small");
    CUmodule module = nullptr;
    succeed(DRIVER(cuModuleLoadDataEx)(&module, program.output(device, CP_OUTPUT_BINARY).data(), 0, nullptr,
                                       nullptr));
    succeed(DRIVER(cuModuleGetFunction)(&function, module, "small"));
    queue.fill(data, 1.0F);
  }

  void ours(const Queue& on) const { check(cpEnqueueLaunch(on.get(), kernel.get(), &desc)); }
  void raw(CUstream on) const {
    succeed(launch(function, 1, 1, 1, 32, 1, 1, 0, on, const_cast<void**>(arguments.data()), nullptr));
  }

  // The time that the host spends on each of a burst of calls, which is too short to fill the driver's queue.
  template <class Enqueue>
  Sample burst(Enqueue enqueue) const {
    return [this, enqueue] {
      queue.wait();
      return seconds_each(200, enqueue);
    };
  }

  Device device = Device::best();
  Library library{"libcuda.so.1"};
  Context context{device};
  Program program{context, Image::from_code(source, "small.cu")};
  Kernel kernel;
  Buffer<float> data{context, 64};
  Queue queue{context};  // The driver's calls use its stream too, so libcp must reckon with their work.
  CUstream stream = stream_of(queue);
  CUcontext native = make_current(library, context, device);
  CUfunction function = nullptr;
  decltype(&cuLaunchKernel) launch = DRIVER(cuLaunchKernel);

  float* in = data.data();
  float* out = data.data() + 32;
  float factor = 2;
  int count = 32;
  std::array<void*, 4> arguments{&out, &in, &factor, &count};
  cp_launch_desc_t desc{nullptr, {1, 1, 1}, {32, 1, 1}, 0, 0, 4, arguments.data()};
};

void launches(const Rig& rig) {
  const Library& library = rig.library;
  compare("launch", 1001, rig.burst([&] { rig.ours(rig.queue); }), rig.burst([&] { rig.raw(rig.stream); }));

  CUevent reused = nullptr;
  succeed(DRIVER(cuEventCreate)(&reused, CU_EVENT_DISABLE_TIMING));
  compare("launch with an event", 1001, rig.burst([&] {
    rig.ours(rig.queue);
    rig.queue.record();
  }),
          rig.burst([&, record = DRIVER(cuEventRecord)] {
            rig.raw(rig.stream);
            succeed(record(reused, rig.stream));
          }));
}

void allocations(const Rig& rig) {
  const Library& library = rig.library;
  const auto allocate = DRIVER(cuMemAlloc);
  const auto free = DRIVER(cuMemFree);
  const IdleContext idle;
  for (const size_t size : {size_t{4} << 10, size_t{16} << 20}) {
    const auto ours = [&] { idle.allocate_and_free(size); };
    const auto raw = [&] {
      CUdeviceptr address = 0;
      succeed(allocate(&address, size));
      succeed(free(address));
    };
    compare(
        cat("allocate and free ", size >> 10, " KiB"), 201, [&] { return seconds_each(10000, ours); },
        [&] { return seconds_each(10, raw); });
  }
  compare("allocate and free 4 KiB, with a stream handed out", 201,
          rig.burst([&] { static_cast<void>(Buffer<char>(rig.context, 4096)); }));
}

void graphs(const Rig& rig) {
  const Library& library = rig.library;
  cp_graph_handle_t graph = nullptr;
  check(cpQueueBeginRecording(rig.queue.get()));
  for (int i = 0; i < 100; ++i) rig.ours(rig.queue);
  check(cpQueueEndRecording(rig.queue.get(), &graph));

  CUgraph captured = nullptr;
  CUgraphExec executable = nullptr;
  succeed(DRIVER(cuStreamBeginCapture)(rig.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  for (int i = 0; i < 100; ++i) rig.raw(rig.stream);
  succeed(DRIVER(cuStreamEndCapture)(rig.stream, &captured));
  succeed(DRIVER(cuGraphInstantiateWithFlags)(&executable, captured, 0));

  const auto ours = [&] {
    check(cpEnqueueGraph(rig.queue.get(), graph));
    rig.queue.wait();
  };
  const auto raw = [&, launch = DRIVER(cuGraphLaunch), wait = DRIVER(cuStreamSynchronize)] {
    succeed(launch(executable, rig.stream));
    succeed(wait(rig.stream));
  };
  compare(
      "100 launches as a graph, and a wait", 201, [&] { return seconds_each(10, ours); },
      [&] { return seconds_each(10, raw); });
  cpGraphRelease(graph);
}

void threads(const Rig& rig) {
  constexpr int count = 8;
  constexpr int each = 500;
  const Library& library = rig.library;
  std::vector<Queue> queues;
  queues.reserve(count);
  for (int i = 0; i < count; ++i) queues.emplace_back(rig.context);
  const auto together = [&](bool through_libcp) {
    std::barrier ready(count + 1);
    std::vector<std::jthread> workers;
    workers.reserve(count);
    for (const Queue& queue : queues) {
      workers.emplace_back([&, stream = stream_of(queue)] {
        succeed(DRIVER(cuCtxPushCurrent)(rig.native));
        ready.arrive_and_wait();
        for (int i = 0; i < each; ++i) through_libcp ? rig.ours(queue) : rig.raw(stream);
        queue.wait();
      });
    }
    ready.arrive_and_wait();
    return seconds_each(1, [&] { workers.clear(); }) / (count * each);
  };
  compare(
      "launch, from 8 threads on their own queues", 61, [&] { return together(true); },
      [&] { return together(false); });
}

}  // namespace

void against_driver() {
  const Rig rig;
  std::printf("%s, %s\n", rig.device.name(), rig.device.text(CP_DEVICE_STRING_DRIVER));
  launches(rig);
  allocations(rig);
  graphs(rig);
  threads(rig);
}

void count_on_driver(const std::string& what, size_t times) {
  const Rig rig;
  const IdleContext idle;
  const Queue own(rig.context);
  rig.ours(rig.queue);
  reinterpret_cast<void (*)()>(rig.library.require("stand_in_idle"))();
  if (what == "launch") {
    for (; times > 0; --times) rig.ours(rig.queue);
  } else if (what == "own-launch") {
    for (; times > 0; --times) rig.ours(own);
  } else if (what == "raw-launch") {
    for (; times > 0; --times) rig.raw(rig.stream);
  } else if (what == "event") {
    for (; times > 0; --times) rig.queue.record();
  } else if (what == "allocate") {
    for (; times > 0; --times) idle.allocate_and_free(4096);
  } else {
    throw std::invalid_argument("there is no loop called " + what);
  }
}

}  // namespace cp::bench
