#include "tune/space.hpp"

#include <algorithm>
#include <map>

#include "support/error.hpp"

namespace cp::tune {
namespace {

// The flags that can reach each side of an operand on the device.
struct Sides {
  cp_access_flags_t loads = 0;
  cp_access_flags_t stores = 0;
};

// The promises that can make a kernel faster; the others only add coherence.
std::vector<std::string> default_choices(const cp_operand_info_t& operand, Sides device) {
  const Sides sides{operand.loads ? device.loads : 0, operand.stores ? device.stores : 0};
  std::vector<std::string> choices;
  const auto add = [&](cp_access_flags_t flag, const char* word, bool for_stores) {
    const bool loads = sides.loads & flag;
    const bool stores = for_stores && (sides.stores & flag);
    const bool everywhere = loads == (operand.loads > 0) && stores == (operand.stores > 0);
    if (everywhere) choices.emplace_back(word);
    if (everywhere && !(loads && stores && flag == CP_ACCESS_STREAM)) return;
    if (loads) choices.push_back(cat("load.", word));
    if (stores) choices.push_back(cat("store.", word));
  };
  add(CP_ACCESS_STREAM, "stream", true);
  add(CP_ACCESS_KEEP, "keep", true);
  add(CP_ACCESS_BYPASS_L1, "bypass_l1", false);
  return choices;
}

// A policy that reaches no access is an error, so one for the wrong side alone is not tried.
bool reaches(const std::string& choice, const cp_operand_info_t& operand) {
  const std::string lower = lower_case(choice);
  return std::ranges::any_of(split(lower, ','), [&](std::string_view word) {
    word = trim(word);
    if (word.starts_with("load")) return operand.loads > 0;
    if (word.starts_with("store") || word == "write_through" || word.ends_with("wt"))
      return operand.stores > 0;
    return word != "best_effort";
  });
}

std::string quoted_if_needed(const std::string& symbol) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
  return std::ranges::all_of(symbol, plain) ? symbol : cat('"', symbol, '"');
}

}  // namespace

Space::Space(const Job& job) {
  std::map<std::string_view, const char*> names;
  for (const cp_kernel_info_t& kernel : job.kernels) names[kernel.symbol] = kernel.name;
  kernel_count_ = names.size();
  Sides device;
  check(cpDeviceGetPolicies(job.device.get(), CP_POLICY_SITE_OPERAND, &device.loads, &device.stores));
  supported_ = device.loads | device.stores | CP_ACCESS_BEST_EFFORT;
  const std::vector<std::string> given(job.desc.choices, job.desc.choices + job.desc.choice_count);

  const std::vector<cp_operand_info_t> found = job.plain.operands(job.device);
  // A binary shows no operands either. It has no IR to give, and that failure says why it cannot be tuned.
  if (found.empty()) job.plain.output(job.device, CP_OUTPUT_LOWERED);
  for (const cp_operand_info_t& operand : found) {
    const auto name = names.find(operand.kernel);
    if (name == names.end() || operand.loads + operand.stores == 0) continue;
    std::vector<uint32_t> own;
    for (const std::string& choice : given.empty() ? default_choices(operand, device) : given)
      if (reaches(choice, operand)) own.push_back(number_of(choice));
    if (own.empty()) continue;
    choices_.push_back(std::move(own));
    operands_.push_back(
        {operand.kernel, operand.path,
         cat(names.size() > 1 ? cat(name->second, ':') : "", *operand.name ? operand.name : operand.path)});
  }
  for (const std::string& choice : given) {
    if (!std::ranges::count(policies_, choice))
      fail(CP_RESULT_ERROR_INVALID_POLICY, "cpTune: the choice '", choice, "' reaches no operand");
  }
}

uint32_t Space::number_of(const std::string& policy) {
  if (!std::ranges::count(policies_, policy)) policies_.push_back(policy);
  return std::ranges::find(policies_, policy) - policies_.begin();
}

std::vector<std::string> Space::policies(const Candidate& candidate, bool lenient) const {
  std::vector<std::string> lines;
  for (size_t index = 0; index < operands_.size(); ++index) {
    if (candidate[index] == 0) continue;
    lines.push_back(cat(quoted_if_needed(operands_[index].symbol), ':', operands_[index].path, '=',
                        policies_[candidate[index]], lenient ? ",best_effort" : ""));
  }
  return lines;
}

std::string Space::label(const Candidate& candidate) const {
  std::vector<std::string> words;
  for (size_t index = 0; index < operands_.size(); ++index)
    if (candidate[index]) words.push_back(cat(operands_[index].label, '=', policies_[candidate[index]]));
  return words.empty() ? "(default)" : join(words, " ");
}

bool Space::changes(const Candidate& candidate, std::string_view symbol) const {
  for (size_t index = 0; index < operands_.size(); ++index)
    if (candidate[index] && operands_[index].symbol == symbol) return true;
  return false;
}

void Space::require_supported(const Candidate& candidate, const cp_report_entry_t& entry) const {
  if (!(entry.requested & ~supported_)) return;
  for (size_t index = 0; index < operands_.size(); ++index) {
    const std::string& choice = policies_[candidate[index]];
    if (candidate[index] && operands_[index].symbol == entry.kernel &&
        operands_[index].path == entry.operand && lower_case(choice).find("best_effort") == std::string::npos)
      fail(CP_RESULT_ERROR_UNSUPPORTED, "cpTune: the device cannot honour the choice '", choice,
           "': ", entry.reason);
  }
}

}  // namespace cp::tune
