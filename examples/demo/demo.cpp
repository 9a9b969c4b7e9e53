// Lets the tuner find out whether a kernel gains from a policy on the best device. The kernel reads `values`
// once and `weights` over and over. Streaming the values may stop them from pushing the weights out of the
// shared cache; whether that pays depends on the device.
#include <algorithm>
#include <cp/cp.hpp>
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
constexpr uint64_t kKiB = 1 << 10;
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

void run() {
  const cp::Device device = cp::Device::best();
  const Problem problem(device);
  const cp::Context context(device);

  const auto image = cp::Image::from_code(kSource, "weigh.cu");
  image.register_variable("bias", bias);
  const cp::Program program(context, image);
  program.build({.devices = {device}, .flags = CP_BUILD_IGNORE_POLICY_ENVIRONMENT});

  const cp::Buffer<uint32_t> values(context, problem.values.size());
  const cp::Buffer<uint32_t> weights(context, problem.weights.size());
  const cp::Buffer<uint32_t> sums(context, problem.sums.size());
  const cp::Queue queue(context, device);
  queue.write(values, problem.values);
  queue.write(weights, problem.weights);
  queue.write(program.variable_at(&bias), bias);

  std::cout << "Device: " << device.name() << " (" << device.adapter() << ", " << device.target() << ")\n"
            << "The kernel reads " << values.bytes() / kKiB << " KiB of values once, and "
            << weights.bytes() / kKiB
            << " KiB of weights over and over.\nThe tuner tries `stream` on each of its operands.\n"
            << '\n'
            << std::flush;

  const void* const pointers[] = {values.data(), weights.data(), sums.data()};
  const void* const arguments[] = {&pointers[0], &pointers[1], &pointers[2], &problem.weight_count};
  const cp_launch_desc_t launch{
      .grid = {problem.blocks, 1, 1}, .block = {kBlock, 1, 1}, .argument_count = 4, .arguments = arguments};
  const cp_tune_step_t step{"weigh", &launch};
  const cp_tune_range_t written{sums.data(), sums.bytes()};
  const cp_image_handle_t images[] = {image.get()};
  const char* const choices[] = {"stream"};
  queue.fill(sums, 0);
  const cp::Tuning tuning({.context = context.get(),
                           .queue = queue.get(),
                           .image_count = 1,
                           .images = images,
                           .program = program.get(),
                           .step_count = 1,
                           .steps = &step,
                           .range_count = 1,
                           .ranges = &written,
                           .choice_count = 1,
                           .choices = choices,
                           .max_seconds = 3,
                           .flags = CP_TUNE_REPEATABLE});
  std::cout << "It tried " << tuning.info().candidate_count << " combinations.\n"
            << tuning.verdict().text << '\n';

  const std::string chosen = tuning.info().policies;
  if (chosen.empty()) {
    std::cout << "No policy pays for this kernel on this device, so it runs as it was written.\n";
  } else {
    program.build({.devices = {device}, .policies = {chosen}});
    std::cout << "It is built again with the tuner's choice:\n\n"
              << program.output(device, CP_OUTPUT_REPORT) << '\n';
  }
  queue.write(program.variable_at(&bias), bias);
  queue.launch(program.kernel("weigh"), {problem.blocks, kBlock}, values, weights, sums,
               problem.weight_count);
  if (queue.read(sums) != problem.sums) throw std::runtime_error("the result is wrong");
  std::cout << "The result equals the host's.\n";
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
