// One kernel on the best device, with and without a policy. It reads `values` once and `weights` over and
// over. Streaming the values stops them from pushing the weights out of the shared cache.
#include <algorithm>
#include <cp/cp.hpp>
#include <cstdio>
#include <iostream>

namespace {

constexpr const char* kSource = R"(
#include <cp/kernel.h>

struct alignas(16) Quad { uint32_t x, y, z, w; };

CP_VARIABLE uint32_t bias;

CP_KERNEL void weigh(const CP_GLOBAL Quad* values, const CP_GLOBAL Quad* weights, CP_GLOBAL uint32_t* sums,
                     uint32_t weight_count) {
  const uint32_t first = cp_block_id(0) * cp_block_size(0) * 4 + cp_thread_id(0);
  uint32_t sum = bias;
  for (uint32_t step = 0; step < 4; ++step) {
    const uint32_t i = first + step * cp_block_size(0);
    const Quad value = values[i];
    const Quad weight = weights[i % weight_count];
    sum += value.x * weight.x + value.y * weight.y + value.z * weight.z + value.w * weight.w;
  }
  sums[cp_global_id(0)] = sum;
}
)";

constexpr uint32_t kBlock = 256;
constexpr uint32_t kSteps = 4;
constexpr uint32_t kQuad = 4;
constexpr uint64_t kMiB = 1 << 20;

uint32_t bias = 42;  // Its address is the key to the device's instance.

std::vector<uint32_t> scrambled(size_t count, uint32_t state) {
  std::vector<uint32_t> words(count);
  for (uint32_t& word : words) word = state = state * 1664525 + 1013904223;
  return words;
}

// The weights fit into the shared cache as long as the values leave them there.
struct Problem {
  explicit Problem(cp::Device device) {
    const bool gpu = device.property(CP_DEVICE_PROPERTY_TYPE) == CP_DEVICE_TYPE_GPU;
    const uint64_t cache =
        std::clamp(device.property(CP_DEVICE_PROPERTY_SHARED_CACHE_BYTES), kMiB, gpu ? 64 * kMiB : kMiB);
    blocks = 16 * cache / (sizeof(uint32_t) * kQuad * kSteps * kBlock);
    weight_count = cache * 2 / 5 / (sizeof(uint32_t) * kQuad * kBlock) * kBlock;
    values = scrambled(size_t{blocks} * kBlock * kSteps * kQuad, 1);
    weights = scrambled(size_t{weight_count} * kQuad, 2);
    sums.assign(size_t{blocks} * kBlock, bias);
    for (uint32_t i = 0; i < values.size() / kQuad; ++i) {
      uint32_t& sum = sums[i / (kBlock * kSteps) * kBlock + i % kBlock];
      for (uint32_t j = 0; j < kQuad; ++j)
        sum += values[i * kQuad + j] * weights[i % weight_count * kQuad + j];
    }
  }

  uint32_t blocks;
  uint32_t weight_count;
  std::vector<uint32_t> values, weights, sums;
};

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

void run() {
  const cp::Device device = cp::Device::best();
  const Problem problem(device);
  const cp::Context context(device);

  const auto image = cp::Image::from_code(kSource, "weigh.cu");
  image.register_variable("bias", bias);
  const cp::Program program(context, image);
  program.build({.devices = {device}, .variants = {{"streamed", {"weigh:0=stream", "weigh:2=stream"}}}});
  const cp::Kernel kernels[] = {program.kernel("weigh"), program.kernel("weigh").variant("streamed")};
  std::cout << "Device: " << device.name() << " (" << device.adapter() << ", " << device.target() << ")\n\n"
            << program.output(device, CP_OUTPUT_REPORT) << '\n';

  const cp::Buffer<uint32_t> values(context, problem.values.size());
  const cp::Buffer<uint32_t> weights(context, problem.weights.size());
  const cp::Buffer<uint32_t> sums(context, problem.sums.size());
  const cp::Queue queue(context, device);
  queue.write(values, problem.values);
  queue.write(weights, problem.weights);
  queue.write(program.variable_at(&bias), bias);

  std::vector<double> seconds[2];
  for (int turn = 0; turn < 22; ++turn) {
    const auto launch = [&] {
      queue.launch(kernels[turn % 2], {problem.blocks, kBlock}, values, weights, sums, problem.weight_count);
    };
    queue.fill(sums, 0);
    launch();  // Leaves the cache as this kernel does, not as the other one did.
    seconds[turn % 2].push_back(queue.time(launch));
    if (queue.read(sums) != problem.sums) throw std::runtime_error("the result is wrong");
  }

  std::printf("Read %.0f MiB once, and %.1f MiB over and over. Both results equal the host's.\n",
              double(values.bytes()) / kMiB, double(weights.bytes()) / kMiB);
  std::printf("without the policy: %8.1f us\nwith the policy:    %8.1f us (%.2fx)\n",
              median(seconds[0]) * 1e6, median(seconds[1]) * 1e6, median(seconds[0]) / median(seconds[1]));
}

}  // namespace

int main() {
  try {
    run();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "cp-demo: " << error.what() << '\n';
    return 1;
  }
}
