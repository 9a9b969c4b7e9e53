// What a program tells about its builds.
#include "build/bundle.hpp"
#include "generated/runtime_api.hpp"
#include "runtime/program/kernel.hpp"

namespace cp::runtime {
namespace {

std::shared_ptr<Build> build_of(Program& program, const Device& device) {
  return program.build_for(program.context().index_of(&device));
}

// A refused build has a report too.
std::shared_ptr<const BuildStatus> last_status(Program& program, const Device& device) {
  if (auto last = program.snapshot(program.context().index_of(&device)).last) return last;
  const std::shared_ptr<Build> build = build_of(program, device);
  return {build, &build->status()};
}

// Each makes an item point into the program's answers, and no longer into a build.
void detach(Answers& answers, const char*& option) { answers.keep_strings(option); }
void detach(Answers& answers, cp_operand_info_t& operand) {
  answers.keep_strings(operand.kernel, operand.path, operand.name);
}
void detach(Answers& answers, cp_variable_info_t& variable) {
  answers.keep_strings(variable.symbol, variable.name);
}
void detach(Answers& answers, cp_report_entry_t& entry) {
  answers.keep_strings(entry.kernel, entry.variant, entry.operand, entry.location, entry.before, entry.after,
                       entry.reason);
}
void detach(Answers& answers, cp_kernel_info_t& kernel) {
  std::vector parameters(kernel.parameters, kernel.parameters + kernel.parameter_count);
  for (cp_parameter_info_t& parameter : parameters) answers.keep_strings(parameter.name);
  kernel.parameters = answers.keep_list(parameters);
  answers.keep_strings(kernel.symbol, kernel.name, kernel.variant);
}

template <class Item>
void hand_out(Program& program, std::vector<Item> items, uint32_t& count, const Item*& first) {
  for (Item& item : items) detach(program.answers(), item);
  first = program.answers().keep_list(items);
  count = items.size();
}

// The pointer keeps what the bytes are a part of.
std::shared_ptr<const std::string> output_of(Program& program, const Device& device, cp_output_t output) {
  if (output == CP_OUTPUT_REPORT || output == CP_OUTPUT_UNMATCHED_POLICIES) {
    const std::shared_ptr<const BuildStatus> last = last_status(program, device);
    return {last, output == CP_OUTPUT_REPORT ? &last->report_text : &last->unmatched_text};
  }
  if (const Program::State state = program.snapshot(program.context().index_of(&device));
      output == CP_OUTPUT_BUNDLE && state.compiled && !state.build)
    return std::make_shared<std::string>(build::write_bundle(*state.compiled->artifact));
  const std::shared_ptr<Build> build = build_of(program, device);
  if (output == CP_OUTPUT_BUNDLE) return {build, &build->bundle()};
  if (output == CP_OUTPUT_ASSEMBLY) return {build, &build->assembly()};
  const build::Artifact& artifact = build->artifact();
  if (output == CP_OUTPUT_BINARY) return {build, &artifact.binary};
  if (artifact.lowered.empty())
    fail(CP_RESULT_ERROR_UNSUPPORTED, program.name(), " is a binary, with no PTX or IR to show");
  return {build, &artifact.lowered};
}

}  // namespace

void api::program_get_build_info(Program& program, Device& device, cp_build_info_t& info) {
  const Program::State state = program.snapshot(program.context().index_of(&device));
  info = {.state = CP_BUILD_STATE_NOT_BUILT, .result = CP_RESULT_SUCCESS, .log = "", .target = ""};
  if (!state.last) return;
  info.state = state.build      ? CP_BUILD_STATE_BUILT
               : state.compiled ? CP_BUILD_STATE_COMPILED
                                : CP_BUILD_STATE_FAILED;
  info.result = state.last->result;
  info.log = program.answers().keep(state.last->log);
  hand_out(program, (state.build ? state.build->status() : *state.last).option_pointers, info.option_count,
           info.options);
  if (!state.build) return;
  info.target = program.answers().keep(state.build->artifact().target);
  info.cached = state.build->cached();
}

void api::program_get_output(Program& program, Device& device, cp_output_t output, const void*& data,
                             size_t& size) {
  const std::shared_ptr<const std::string> bytes = output_of(program, device, output);
  data = program.answers().keep(*bytes);
  size = bytes->size();
}

void api::program_list_report(Program& program, Device& device, uint32_t& count,
                              const cp_report_entry_t*& entries) {
  hand_out(program, last_status(program, device)->report, count, entries);
}

void api::program_list_operands(Program& program, Device& device, uint32_t& count,
                                const cp_operand_info_t*& operands) {
  hand_out(program, build_of(program, device)->operands(), count, operands);
}

void api::program_list_kernels(Program& program, Device& device, uint32_t& count,
                               const cp_kernel_info_t*& kernels) {
  hand_out(program, build_of(program, device)->kernels(), count, kernels);
}

void api::kernel_get_info(Kernel& kernel, Device& device, cp_kernel_info_t& info) {
  const uint32_t index = kernel.context().index_of(&device);
  const std::shared_ptr<Build> build = kernel.program().build_for(index);
  const build::KernelInfo* found = build->find_kernel(kernel.symbol());
  if (!found) kernel.refuse_absent(index);
  info = build->kernels()[found - build->artifact().kernels.data()];
  detach(kernel.program().answers(), info);
}

void api::program_list_variables(Program& program, Device& device, uint32_t& count,
                                 const cp_variable_info_t*& variables) {
  hand_out(program, build_of(program, device)->variables().all(), count, variables);
}

}  // namespace cp::runtime
