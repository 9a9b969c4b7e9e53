// cpctl tune
#include <iomanip>
#include <iostream>

#include "support/files.hpp"
#include "support/signals.hpp"
#include "support/text.hpp"
#include "tools/json.hpp"
#include "tools/outputs.hpp"
#include "tools/policy_file.hpp"
#include "tools/workload.hpp"

namespace cp::tools {
namespace {

constexpr uint32_t long_stage = 32;  // Shorter ones are shown only when they end.
constexpr const char* kStates[] = {"timed", "duplicate", "wrong", "refused"};

cp_result_t show_progress(void* /*data*/, const cp_tune_progress_t* progress) {
  if (progress->done == progress->total || progress->total > long_stage) {
    std::cerr << progress->stage << ": " << progress->done << " of " << progress->total << ", best so far "
              << std::fixed << std::setprecision(3) << progress->speedup << "x\n";
  }
  return CP_RESULT_SUCCESS;
}

cp_result_t accept(void* /*data*/, const cp_tune_trial_t* /*trial*/, bool* right) {
  *right = true;
  return CP_RESULT_SUCCESS;
}

cp_tune_element_t element_of(std::string_view type) {
  return type == "f32" ? CP_TUNE_ELEMENT_F32 : type == "f64" ? CP_TUNE_ELEMENT_F64 : CP_TUNE_ELEMENT_EXACT;
}

Json lines(const char* text) {
  Json json = Json::array();
  for (const std::string_view line : split(text, '\n'))
    if (!line.empty()) json.push_back(line);
  return json;
}

Json describe(const cp_tune_ratio_t& ratio) {
  return ratio.value > 0 ? Json{{"value", ratio.value}, {"low", ratio.low}, {"high", ratio.high}} : Json();
}

Json describe(const cp_tuning_info_t& info, const cp_tuning_verdict_t& verdict) {
  Json json = {{"policies", lines(info.policies)}, {"speedup", info.speedup}, {"seconds", info.seconds}};
  json["verdict"] = {{"text", verdict.text},
                     {"proved", verdict.proved},
                     {"among_neighbours", verdict.among_neighbours},
                     {"gain", describe(verdict.gain)},
                     {"control", describe(verdict.control)},
                     {"cold", describe(verdict.cold)},
                     {"loads", verdict.loads},
                     {"dropped", lines(verdict.dropped)}};
  for (uint32_t index = 0; index < info.candidate_count; ++index) {
    const cp_tune_candidate_t& candidate = info.candidates[index];
    json["candidates"].push_back({{"policies", lines(candidate.policies)},
                                  {"state", kStates[candidate.state]},
                                  {"seconds", candidate.seconds},
                                  {"speedup", candidate.speedup}});
  }
  return json;
}

}  // namespace

void tune(const TuneCommand& command) {
  if (command.unchecked && command.tolerance > 0)
    throw UsageError("--no-check leaves no use for --tolerance");
  if (!command.output.empty()) {
    require_separate("-o", {command.output}, code_and_data_inputs(command.workload));
    require_writable(command.output);
  }
  clean_up_on_signals({command.output});
  const Workload workload(command.workload, CP_BUILD_IGNORE_POLICY_ENVIRONMENT);
  const BuildDesc build(workload.build);
  const cp_tune_step_t step{workload.kernel_name.c_str(), &workload.launch};
  std::vector<cp_image_handle_t> images;
  std::vector<cp_tune_range_t> ranges;
  std::vector<const char*> choices;
  images.reserve(workload.images.size());
  ranges.reserve(workload.buffers.size());
  choices.reserve(command.choices.size());
  for (const Image& image : workload.images) images.push_back(image.get());
  std::vector<cp_tune_element_t> elements;
  for (const auto& [position, buffer] : workload.buffers) {
    ranges.push_back({buffer.data(), buffer.bytes()});
    elements.push_back(element_of(workload.region(cat(position)).type));
  }
  const cp_tune_tolerance_t tolerance{
      .type = CP_TUNE_EXTENSION_TOLERANCE, .elements = elements.data(), .tolerance = command.tolerance};
  for (const std::string& choice : command.choices) choices.push_back(choice.c_str());
  cp_tune_flags_t flags = 0;
  if (command.exhaustive) flags |= CP_TUNE_EXHAUSTIVE;
  if (command.repeatable) flags |= CP_TUNE_REPEATABLE;
  if (command.cold) flags |= CP_TUNE_COLD;

  const Tuning tuning({.next = command.unchecked ? nullptr : &tolerance,
                       .context = workload.context.get(),
                       .queue = workload.queue.get(),
                       .image_count = uint32_t(images.size()),
                       .images = images.data(),
                       .build = build.get(),
                       .program = workload.program.get(),
                       .step_count = 1,
                       .steps = &step,
                       .range_count = uint32_t(ranges.size()),
                       .ranges = ranges.data(),
                       .check = command.unchecked ? accept : nullptr,
                       .progress = show_progress,
                       .choice_count = uint32_t(choices.size()),
                       .choices = choices.data(),
                       .min_gain = command.min_gain_percent / 100,
                       .max_seconds = command.max_seconds,
                       .flags = flags});
  if (command.json) {
    print(describe(tuning.info(), tuning.verdict()));
  } else {
    std::cout << tuning.info().table << (command.output.empty() ? tuning.info().policies : "");
  }
  if (command.output.empty()) return;
  const bool underlay = is_among(command.output, command.workload.source.policy_files);
  const cp_dim3_t grid = workload.launch.grid;
  const uint64_t blocks = uint64_t{grid.x} * grid.y * grid.z;
  const TunedKernel tuned{tuning.verdict().kernels[0].name, blocks, blocks};
  write_file(command.output,
             merged_policy_file(command.output, tuning.info(), workload.device.target(), underlay, {tuned}));
}

}  // namespace cp::tools
