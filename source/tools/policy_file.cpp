#include "tools/policy_file.hpp"

#include <algorithm>
#include <filesystem>
#include <span>

#include "policy/syntax/rule.hpp"
#include "support/files.hpp"
#include "support/limits.hpp"

namespace cp::tools {
namespace {

std::vector<policy::Rule> rules_tried(const cp_tuning_info_t& tuning) {
  std::string lines;
  for (const cp_tune_candidate_t& candidate : std::span(tuning.candidates, tuning.candidate_count))
    lines += candidate.policies;
  return policy::parse_rules(lines, "the candidates");
}

// Nothing for a line that does not parse.
std::optional<std::vector<policy::Rule>> rules_of(std::string_view line) {
  try {
    return policy::parse_rules(line, "");
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::string merged_policy_file(const std::string& path, const cp_tuning_info_t& tuning,
                               std::string_view target, bool underlay) {
  if (!is_file(path) || std::filesystem::file_size(path) > policy_limit.bytes()) return tuning.policy_file;
  const std::string earlier = read_file(path, policy_limit);
  const std::vector<policy::Rule> fresh =
      underlay ? policy::parse_rules(tuning.policies, "the winner") : rules_tried(tuning);
  const auto replaced = [&](const policy::Rule& old) {
    return old.target == target && std::ranges::any_of(fresh, [&](const policy::Rule& rule) {
             return rule.kernel == old.kernel && (!underlay || rule.path == old.path);
           });
  };
  std::string text;
  bool has_rules = false;
  bool has_other_text = false;
  for (std::string_view rest = earlier; !rest.empty();) {
    size_t end = std::min(rest.find_first_of("\r\n"), rest.size() - 1);
    if (rest.substr(end, 2) == "\r\n") ++end;
    const std::string_view line = rest.substr(0, end + 1);
    const auto rules = rules_of(line);
    has_rules |= rules && !rules->empty();
    has_other_text |= !rules;
    if (!rules || std::ranges::none_of(*rules, replaced)) text += line;
    rest.remove_prefix(line.size());
  }
  // A file with a mistake in one line is still a policy file, and worth keeping.
  if (trim(text).empty() || (has_other_text && !has_rules)) return tuning.policy_file;
  if (!text.ends_with('\n')) text += '\n';
  const std::string_view added = tuning.policy_file;
  return cat(text,
             added.substr(added.find('\n') + 1));  // Without its version line, which only the first may be.
}

}  // namespace cp::tools
