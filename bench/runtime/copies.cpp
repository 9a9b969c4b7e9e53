// Transfers with policies against the CUDA driver's: their own time on the device, and what they leave in its
// cache.
#include "cuda.hpp"

namespace cp::bench {
namespace {

constexpr size_t gibibyte = size_t{1} << 30;

constexpr const char* source = R"(
extern "C" __global__ void reread(const uint4* set, unsigned count, unsigned* found) {
  unsigned any = 0;
#pragma unroll 4
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    const uint4 line = set[i];
    any |= line.x | line.y | line.z | line.w;
  }
  if (any) *found = any;
}
)";

struct Rig {
  Rig() {
    make_current(library, context, device);
    program.build();
    queue.fill(from, 'x');
  }

  void ours(cp_access_flags_t loads, cp_access_flags_t stores, size_t skew = 0) const {
    queue.copy(to.data(), from.data() + skew, gibibyte, loads, stores);
  }
  void raw(size_t skew = 0) const {
    succeed(copy(reinterpret_cast<CUdeviceptr>(to.data()), reinterpret_cast<CUdeviceptr>(from.data() + skew),
                 gibibyte, stream_of(queue)));
  }
  // A first run keeps the device busy, so that the host's share of the timed one is hidden.
  Sample timed(const std::function<void()>& enqueue) const {
    return [this, enqueue] {
      enqueue();
      return queue.time(enqueue);
    };
  }

  Device device = Device::best();
  Library library{"libcuda.so.1"};
  decltype(&cuMemcpyDtoDAsync) copy = DRIVER(cuMemcpyDtoDAsync);
  Context context{device};
  Program program{context, Image::from_code(source, "reread.cu")};
  Buffer<char> from{context, gibibyte + 16};
  Buffer<char> to{context, gibibyte};
  Queue queue{context};
};

void bandwidth(const Rig& rig) {
  for (const auto& [name, flag] : {std::pair{"cached", CP_ACCESS_CACHED},
                                   {"stream", CP_ACCESS_STREAM},
                                   {"bypass_l1", CP_ACCESS_BYPASS_L1},
                                   {"volatile", CP_ACCESS_VOLATILE}}) {
    compare(cat("copy 1 GiB, ", name), 41, rig.timed([&, flag = flag] { rig.ours(flag, flag); }),
            rig.timed([&] { rig.raw(); }));
  }
  compare("copy 1 GiB, stream, from an odd address", 41,
          rig.timed([&] { rig.ours(CP_ACCESS_STREAM, CP_ACCESS_STREAM, 1); }),
          rig.timed([&] { rig.raw(1); }));
  compare("fill 1 GiB, stream", 41, rig.timed([&] { rig.queue.fill(rig.to, 'y', CP_ACCESS_STREAM); }),
          rig.timed([&] { rig.queue.fill(rig.to, 'y'); }));
}

void working_sets(const Rig& rig) {
  const Kernel kernel = rig.program.kernel("reread");
  const auto blocks = static_cast<uint32_t>(rig.device.property(CP_DEVICE_PROPERTY_COMPUTE_UNITS) * 2);
  for (const size_t mebibytes : {4, 8, 16, 24, 32, 64}) {
    const Buffer<uint32_t> set(rig.context, mebibytes << 18);
    rig.queue.fill(set, 0);
    const auto reread = [&] {
      rig.queue.launch(kernel, {blocks, 1024}, set, static_cast<unsigned>(set.size() / 4), rig.to);
    };
    const auto after = [&](const std::function<void()>& copy) -> Sample {
      return [&, copy] {
        reread();
        reread();
        copy();
        return rig.queue.time(reread);
      };
    };
    compare(cat("re-read ", mebibytes, " MiB after a copy of 1 GiB"), 101,
            after([&] { rig.ours(CP_ACCESS_STREAM, CP_ACCESS_STREAM); }), after([&] { rig.raw(); }));
  }
}

}  // namespace

void copies() {
  const Rig rig;
  std::printf("%s, %s\n", rig.device.name(), rig.device.text(CP_DEVICE_STRING_DRIVER));
  bandwidth(rig);
  working_sets(rig);
}

}  // namespace cp::bench
