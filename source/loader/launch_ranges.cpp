// Tells a caller that launches code itself which policy lines, or which clone, hold for a launch.
#include <utility>

#include "generated/loader_api.hpp"
#include "loader/dispatch.hpp"
#include "loader/errors.hpp"
#include "policy/syntax/rule.hpp"

namespace cp::loader {

void api::program_list_launch_ranges(cp_program_handle_t program, cp_device_handle_t device, uint32_t& count,
                                     const cp_launch_range_t*& ranges) {
  thread_local std::vector<cp_launch_range_t> answer;
  uint32_t kernel_count = 0;
  const cp_kernel_info_t* kernels = nullptr;
  check(table_of(program).ProgramListKernels(program, device, &kernel_count, &kernels));
  answer = policy::launch_ranges({kernels, kernel_count});
  count = answer.size();
  ranges = answer.data();
}

void api::select_policies(const char* text, const char* name, uint64_t blocks,
                          cp_policy_selection_t& selection) {
  thread_local std::string answer;
  std::vector<policy::Rule> rules = policy::parse_rules(text, name);
  std::vector<policy::BlockRange> ranges;
  answer.clear();
  for (policy::Rule& rule : rules) {
    ranges.push_back(std::exchange(rule.blocks, {}));
    if (ranges.back().holds(blocks)) answer += policy::to_string(rule) + '\n';
  }
  const policy::BlockRange stretch = policy::stretch_around(blocks, ranges);
  selection = {answer.c_str(), stretch.min, stretch.max};
}

}  // namespace cp::loader
