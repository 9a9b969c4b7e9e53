#include "tools/policy_file.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <span>

#include "policy/syntax/rule.hpp"
#include "support/files.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace cp::tools {
namespace {

using Rules = std::vector<policy::Rule>;

// A rule for each kernel that was tuned, with the sizes that it was tuned on.
Rules rules_tried(const cp_tuning_info_t& tuning, const Rules& winner,
                  const std::vector<TunedKernel>& tuned) {
  std::string lines;
  for (const cp_tune_candidate_t& candidate : std::span(tuning.candidates, tuning.candidate_count))
    lines += candidate.policies;
  Rules rules = winner;
  for (const TunedKernel& kernel : tuned)
    rules.push_back({.kernel = kernel.name, .blocks = {kernel.min_blocks, kernel.max_blocks}});
  for (const policy::Rule& rule : policy::parse_rules(lines, "the candidates"))
    if (!std::ranges::count(rules, rule.kernel, &policy::Rule::kernel)) rules.push_back(rule);
  return rules;
}

bool replaces(const policy::Rule& fresh, const policy::Rule& old, bool underlay) {
  if (fresh.kernel != old.kernel || fresh.blocks.max < old.blocks.min || old.blocks.max < fresh.blocks.min)
    return false;
  // A line for all sizes still holds beside the new one, which outranks it.
  return !underlay || (fresh.path == old.path && (old.blocks.limited() || !fresh.blocks.limited()));
}

// The lines that hold at the sizes of `old` which were not tuned, with the comment of its line. A line for
// all sizes was not tuned for any, and leaves none.
std::string remainder(const policy::Rule& old, const policy::BlockRange& tuned, std::string_view line) {
  if (!old.blocks.limited()) return "";
  const size_t comment = line.find('#', line.find('='));
  std::string text;
  const auto keep = [&](uint64_t min, uint64_t max) {
    policy::Rule part = old;
    part.blocks = {min, max};
    text +=
        cat(policy::to_string(part), comment == line.npos ? "" : cat(' ', trim(line.substr(comment))), '\n');
  };
  if (std::max<uint64_t>(old.blocks.min, 1) < tuned.min) keep(old.blocks.min, tuned.min - 1);
  if (old.blocks.max > tuned.max) keep(tuned.max + 1, old.blocks.max);
  return text;
}

// Makes the file say that it is of that version, so that an older libcp asks for a newer one.
void raise_version(std::string& text, uint64_t version) {
  const size_t start = text.size() - without_bom(text).size();
  for (size_t at = start; at < text.size();) {
    const size_t end = std::min(text.find_first_of("\r\n", at), text.size());
    const std::string_view whole = std::string_view(text).substr(at, end - at);
    const std::string_view line = trim(whole.substr(0, whole.find('#')));
    if (lower_case(line).starts_with("version") && line.find(':') == line.npos) {
      if (parse_number(trim(line.substr(std::strlen("version")))) < version)
        text.replace(line.data() - text.data(), line.size(), cat("version ", version));
      return;
    }
    if (!line.empty()) break;
    at = end + 1;
  }
  text.insert(start, cat("version ", version, '\n'));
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
                               std::string_view target, bool underlay,
                               const std::vector<TunedKernel>& tuned) {
  if (!is_file(path) || std::filesystem::file_size(path) > policy_limit.bytes()) return tuning.policy_file;
  const std::string earlier = read_file(path, policy_limit);
  const Rules winner = policy::parse_rules(tuning.policies, "the winner");
  const Rules fresh = underlay ? winner : rules_tried(tuning, winner, tuned);
  const auto what_stays = [&](const policy::Rule& old, std::string_view line) {
    const auto rule =
        std::ranges::find_if(fresh, [&](const policy::Rule& one) { return replaces(one, old, underlay); });
    return old.target != target || rule == fresh.end() ? std::string(line)
                                                       : remainder(old, rule->blocks, line);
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
    text += rules && !rules->empty() ? what_stays(rules->front(), line) : std::string(line);
    rest.remove_prefix(line.size());
  }
  // A file with a mistake in one line is still a policy file, and worth keeping.
  if (trim(text).empty() || (has_other_text && !has_rules)) return tuning.policy_file;
  if (!text.ends_with('\n')) text += '\n';
  if (const uint64_t version = policy::format_version(winner); version > 1) raise_version(text, version);
  const std::string_view added = tuning.policy_file;
  return cat(text,
             added.substr(added.find('\n') + 1));  // Without its version line, which only the first may be.
}

}  // namespace cp::tools
