#include "tuning.hpp"

#include <cp/tune.h>

namespace faults {

void run_tuning(const Step& step, bool data_must_hold) {
  const cp::Context context(cp::Device::best());
  const cp::Queue queue(context);
  // The variable is large, so that work on it is still running when a failure unwinds.
  const cp::Image image = cp::Image::from_code(
      "__device__ int calls[1 << 20];\nextern \"C\" __global__ void k(int* p) { *p += ++calls[0]; }", "k.cu");
  const cp::Buffer<int> data(context, 1);
  queue.write(data, {7});

  cp_image_handle_t images[] = {image.get()};
  int* const pointer = data.data();
  const void* const arguments[] = {static_cast<const void*>(&pointer)};
  const cp_launch_desc_t launch{
      .grid = {1, 1, 1}, .block = {1, 1, 1}, .argument_count = 1, .arguments = arguments};
  const cp_tune_step_t steps[] = {{"k", &launch}};
  const cp_tune_range_t ranges[] = {{pointer, sizeof(int)}};
  const char* const choices[] = {"stream"};
  const cp_tune_desc_t desc{
      .context = context.get(),
      .queue = queue.get(),
      .image_count = 1,
      .images = images,
      .step_count = 1,
      .steps = steps,
      .range_count = 1,
      .ranges = ranges,
      .choice_count = 1,
      .choices = choices,
      .min_gain = 0.9,  // It runs once for each place that can fail, so it must be short.
      .max_seconds = 0.001,
      .flags = CP_TUNE_REPEATABLE};
  cp_tuning_info_t info{};
  step("tune", [&] {
    cp_tuning_handle_t tuning = nullptr;
    if (const cp_result_t result = cpTune(&desc, &tuning)) {
      const char* message = "";
      cpTuneGetLastError(&message);
      throw cp::Exception(result, message);
    }
    cpTuningGetInfo(tuning, &info);
    cpTuningRelease(tuning);
  });
  if (info.candidate_count != 4) throw std::runtime_error("the search did not try both operands both ways");
  if (data_must_hold && queue.read(data) != std::vector{7})
    throw std::runtime_error("a search changed the caller's data");
}

}  // namespace faults
