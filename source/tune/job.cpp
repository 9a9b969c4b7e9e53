#include "tune/job.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace cp::tune {
namespace {

void require(bool condition, const char* message) {
  if (!condition) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "cpTune: ", message);
}

cp_tune_desc_t validated(const cp_tune_desc_t& desc) {
  require(desc.context, "the context is NULL");
  require(desc.image_count && desc.images, "there is no image");
  require(desc.step_count && desc.steps, "there is no step");
  require(!desc.range_count || desc.ranges, "`ranges` is NULL");
  require(!desc.build || !(desc.build->device_count || desc.build->variant_count),
          "the build may list no devices and no variants: the tuner gives both");
  require(!desc.reset || desc.check || desc.range_count,
          "nothing tells whether outputs are right: name the written ranges, or give a check callback");
  for (const cp_tune_step_t& step : std::span(desc.steps, desc.step_count)) {
    require(step.kernel, "a step names no kernel");
    require(!step.launch != !desc.run,
            "either every step has a launch, or the run callback launches them all");
  }
  for (const cp_tune_range_t& range : std::span(desc.ranges, desc.range_count))
    require(range.pointer || !range.size, "a range's pointer is NULL");
  return desc;
}

const cp_tune_tolerance_t* tolerance_of(const cp_tune_desc_t& desc) {
  if (!desc.next) return nullptr;
  const auto* found = static_cast<const cp_tune_tolerance_t*>(desc.next);
  if (found->type != CP_TUNE_EXTENSION_TOLERANCE || found->next)
    fail(CP_RESULT_ERROR_UNSUPPORTED, "cpTune: this version knows no extension but one cp_tune_tolerance_t");
  require(!desc.check, "the check callback judges the outputs, so a tolerance would have no effect");
  require(found->tolerance >= 0, "the tolerance must be 0 or more");
  require(found->elements || !desc.range_count, "`elements` is NULL");
  for (const cp_tune_element_t element : std::span(found->elements, desc.range_count))
    require(element <= CP_TUNE_ELEMENT_F64, "a range has an unknown kind of element");
  return found;
}

Device device_of(const cp_tune_desc_t& desc) {
  uint32_t count = 0;
  const cp_device_handle_t* devices = nullptr;
  check(cpContextListDevices(desc.context, &count, &devices));
  const Device device = desc.device ? desc.device : devices[0];
  for (const cp_feature_t feature : {CP_FEATURE_EXECUTION, CP_FEATURE_OPERAND_POLICIES, CP_FEATURE_VARIANTS,
                                     CP_FEATURE_REFLECTION, CP_FEATURE_EVENT_TIMING}) {
    const char* name = nullptr;
    check(cpGetEnumName("cp_feature_t", feature, &name));
    if (!device.has(feature))
      fail(CP_RESULT_ERROR_UNSUPPORTED, "cpTune: ", device.name(), " lacks ", name, ", which tuning needs");
  }
  return device;
}

}  // namespace

Job::Job(const cp_tune_desc_t& given)
    : plan("cpTune", given.choice_count, given.choices, given.min_gain, given.max_seconds,
           given.flags | (given.step_count > 1 ? cp_tune_flags_t{CP_TUNE_AMONG_NEIGHBOURS} : 0)),
      tolerance(tolerance_of(given)),
      desc(validated(given)),
      steps(desc.steps, desc.step_count),
      ranges(desc.ranges, desc.range_count),
      context(retained<Context>(desc.context, cpContextRetain)),
      device(device_of(desc)),
      queue(desc.queue ? retained<Queue>(desc.queue, cpQueueRetain) : Queue(context, device)) {
  if (desc.program) {
    home = retained<Program>(desc.program, cpProgramRetain);
    imports_ = std::ranges::any_of(home.variables(device), &cp_variable_info_t::imported);
  }
  plain = build({});
  if (!home) home = plain;
  for (const cp_tune_step_t& step : steps) kernels.push_back(plain.describe_kernel(device, step.kernel));
  plan_kernels();
}

void Job::plan_kernels() {
  plan.device = device;
  plan.together = true;
  for (size_t step = 0; step < steps.size(); ++step) {
    const cp_launch_desc_t* launch = steps[step].launch;
    const uint64_t blocks = launch ? uint64_t{launch->grid.x} * launch->grid.y * launch->grid.z : 0;
    const std::string symbol = kernels[step].symbol;
    const auto known = std::ranges::find(plan.kernels, symbol, &Plan::Kernel::symbol);
    if (known == plan.kernels.end()) {
      plan.kernels.push_back({symbol, kernels[step].name, symbol, plain, {}, 0, blocks, blocks});
    } else {
      known->min_blocks = std::min(known->min_blocks, blocks);
      known->max_blocks = std::max(known->max_blocks, blocks);
    }
  }
}

Program Job::build(std::vector<BuildOptions::Variant> variants) const {
  const BuildDesc own({.devices = {device}, .variants = std::move(variants)});
  cp_build_desc_t build = desc.build ? *desc.build : cp_build_desc_t{};
  build.device_count = 1;
  build.devices = own.get()->devices;
  build.variant_count = own.get()->variant_count;
  build.variants = own.get()->variants;
  build.flags |= CP_BUILD_IGNORE_POLICY_ENVIRONMENT;

  cp_program_handle_t handle = nullptr;
  check(cpProgramCreate(desc.context, desc.image_count, desc.images, &handle));
  Program program(handle);
  if (imports_) check(cpProgramImportVariables(handle, desc.program));
  check(cpProgramBuild(handle, 1, &build));
  return program;
}

}  // namespace cp::tune
