#include "tuning.hpp"

#include <cp/tune.h>

#include <cstring>
#include <memory>
#include <span>

namespace faults {
namespace {

using Tuning = std::unique_ptr<cp_tuning_s, decltype(&cpTuningRelease)>;

constexpr const char* step_name = "tune";  // Its address is a part of each site.
constexpr const char* choices[] = {"stream"};

// The variable is large, so that work on it is still running when a failure unwinds.
cp::Image counter() {
  return cp::Image::from_code(
      "__device__ int calls[1 << 18];\nextern \"C\" __global__ void k(int* p) { *p += ++calls[0]; }", "k.cu");
}

template <class Description>
Tuning tune(const Step& step, cp_result_t (*entry)(const Description*, cp_tuning_handle_t*),
            const Description& description) {
  // A thread keeps the memory of its last message. Allocated by a fault, that would look like a leak.
  entry(nullptr, nullptr);
  cp_tuning_handle_t tuning = nullptr;
  step(step_name, [&] {
    if (const cp_result_t result = entry(&description, &tuning)) {
      const char* message = "";
      cpTuneGetLastError(&message);
      throw cp::Exception(result, message);
    }
  });
  return {tuning, cpTuningRelease};
}

void require(bool condition, const char* complaint) {
  if (!condition) throw std::runtime_error(complaint);
}

// Work that any policy on its first operand makes twice as fast.
struct MadeUpWork {
  double seconds[2] = {2, 1};  // A handle points to one of these.
  int loaded = 0;

  static cp_result_t load(void* data, uint32_t count, cp_tune_code_t* codes) {
    auto& work = *static_cast<MadeUpWork*>(data);
    for (cp_tune_code_t& code : std::span(codes, count))
      code.handle = &work.seconds[std::strstr(code.rules[0], "0=") ? 1 : 0];
    work.loaded += static_cast<int>(count);
    return CP_RESULT_SUCCESS;
  }
  static cp_result_t time(void* /*data*/, uint32_t count, void* const* handles, bool /*cold*/,
                          double* taken) {
    for (uint32_t i = 0; i < count; ++i) taken[i] = *static_cast<double*>(handles[i]);
    return CP_RESULT_SUCCESS;
  }
  static void unload(void* data, void* /*handle*/) { --static_cast<MadeUpWork*>(data)->loaded; }
};

}  // namespace

void run_tuning(const Step& step, bool data_must_hold) {
  const cp::Context context(cp::Device::best());
  const cp::Queue queue(context);
  const cp::Image image = counter();
  const cp::Buffer<int> data(context, 1);
  queue.write(data, {7});

  cp_image_handle_t images[] = {image.get()};
  int* const pointer = data.data();
  const void* const arguments[] = {static_cast<const void*>(&pointer)};
  const cp_launch_desc_t launch{
      .grid = {1, 1, 1}, .block = {1, 1, 1}, .argument_count = 1, .arguments = arguments};
  const cp_tune_step_t steps[] = {{"k", &launch}};
  const cp_tune_range_t ranges[] = {{pointer, sizeof(int)}};
  const cp_tune_desc_t desc{.context = context.get(),
                            .queue = queue.get(),
                            .image_count = 1,
                            .images = images,
                            .step_count = 1,
                            .steps = steps,
                            .range_count = 1,
                            .ranges = ranges,
                            .choice_count = 1,
                            .choices = choices,
                            .max_seconds = 0.001,  // It runs once for each place that can fail.
                            .flags = CP_TUNE_SEARCH_ONLY};
  cp_tuning_info_t info{};
  const Tuning tuning = tune(step, cpTune, desc);
  cpTuningGetInfo(tuning.get(), &info);
  require(info.candidate_count == 4, "the search did not try both operands both ways");
  require(!data_must_hold || queue.read(data) == std::vector{7}, "a search changed the caller's data");
}

void run_proof(const Step& step) {
  const cp::Device device = cp::Device::best();
  const cp::Program program(cp::Context(device), counter());
  program.build();
  // The second kernel's rule adds nothing, so the proof has a line to drop.
  const cp_tune_kernel_t kernels[] = {{.name = "k", .program = program.get()},
                                      {.name = "idle", .found = "0=stream"}};
  MadeUpWork made_up;
  const cp_tune_work_t work{.device = device.get(),
                            .kernel_count = 2,
                            .kernels = kernels,
                            .load = MadeUpWork::load,
                            .time = MadeUpWork::time,
                            .unload = MadeUpWork::unload,
                            .data = &made_up,
                            .choice_count = 1,
                            .choices = choices,
                            .flags = CP_TUNE_EXHAUSTIVE};
  cp_tuning_verdict_t verdict{};
  const Tuning tuning = tune(step, cpTuneWork, work);
  cpTuningGetVerdict(tuning.get(), &verdict);
  require(verdict.proved && *verdict.dropped && verdict.cold.value > 1, "a part of the proof did not run");
  require(made_up.loaded == 0, "a search left code loaded");
}

}  // namespace faults
