// What a program tells about its builds.
#include "core/program.hpp"
#include "generated/core_api.hpp"

namespace cp::core {
namespace {

Build& build_of(Program& program, const Device& device) {
  return program.build_for(program.context().index_of(&device));
}

// A refused build has a report too.
const Attempt& last_attempt(Program& program, const Device& device) {
  const Attempt* last = program.state(program.context().index_of(&device)).last;
  return last ? *last : build_of(program, device).attempt();
}

template <class Item>
void hand_out(const std::vector<Item>& items, uint32_t& count, const Item*& first) {
  count = items.size();
  first = items.data();
}

const std::string& output_of(Program& program, const Device& device, cp_output_t output) {
  if (output == CP_OUTPUT_REPORT) return last_attempt(program, device).report_text;
  if (output == CP_OUTPUT_UNMATCHED_POLICIES) return last_attempt(program, device).unmatched_text;
  Build& build = build_of(program, device);
  if (output == CP_OUTPUT_BUNDLE) return build.bundle();
  if (output == CP_OUTPUT_ASSEMBLY) return build.assembly();
  const Artifact& artifact = build.product().artifact;
  if (output == CP_OUTPUT_BINARY) return artifact.binary;
  if (artifact.lowered.empty())
    fail(CP_RESULT_ERROR_UNSUPPORTED, program.name(), " is a binary, with no PTX or IR to show");
  return artifact.lowered;
}

}  // namespace

void api::program_get_build_info(Program& program, Device& device, cp_build_info_t& info) {
  const Program::State state = program.state(program.context().index_of(&device));
  info = {.state = CP_BUILD_STATE_NOT_BUILT, .result = CP_RESULT_SUCCESS, .log = "", .target = ""};
  if (!state.last) return;
  info.state = state.build      ? CP_BUILD_STATE_BUILT
               : state.compiled ? CP_BUILD_STATE_COMPILED
                                : CP_BUILD_STATE_FAILED;
  info.result = state.last->result;
  info.log = state.last->log.c_str();
  hand_out((state.build ? state.build->attempt() : *state.last).option_pointers, info.option_count,
           info.options);
  if (!state.build) return;
  info.target = state.build->product().artifact.target.c_str();
  info.cached = state.build->cached();
}

void api::program_get_output(Program& program, Device& device, cp_output_t output, const void*& data,
                             size_t& size) {
  const std::string& bytes = output_of(program, device, output);
  data = bytes.c_str();
  size = bytes.size();
}

void api::program_list_report(Program& program, Device& device, uint32_t& count,
                              const cp_report_entry_t*& entries) {
  hand_out(last_attempt(program, device).report, count, entries);
}

void api::program_list_operands(Program& program, Device& device, uint32_t& count,
                                const cp_operand_info_t*& operands) {
  hand_out(build_of(program, device).operands(), count, operands);
}

void api::program_list_kernels(Program& program, Device& device, uint32_t& count,
                               const cp_kernel_info_t*& kernels) {
  hand_out(build_of(program, device).kernels(), count, kernels);
}

void api::program_list_variables(Program& program, Device& device, uint32_t& count,
                                 const cp_variable_info_t*& variables) {
  hand_out(build_of(program, device).variables().all(), count, variables);
}

}  // namespace cp::core
