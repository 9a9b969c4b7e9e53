#include "tune/space.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace cp::tune {
namespace {

// Where the search for a share starts: these fit operands of about 4, 2 and 1 times the cache's size.
constexpr uint32_t kFirstShares[] = {10, 25, 50};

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

// Only what is read again can gain from staying in the cache.
bool takes_shares(const cp_operand_info_t& operand, Sides device) {
  return operand.loads && (device.loads & CP_ACCESS_KEEP_SHARE) &&
         (!operand.stores || (device.stores & CP_ACCESS_KEEP_SHARE));
}

}  // namespace

Space::Space(const Plan& plan, const std::vector<size_t>& kernels) : plan_(plan) {
  Sides device;
  check(cpDeviceGetPolicies(plan.device.get(), CP_POLICY_SITE_OPERAND, &device.loads, &device.stores));
  for (const size_t index : kernels) {
    const Plan::Kernel& kernel = plan.kernels[index];
    const std::vector<cp_operand_info_t> found = kernel.program.operands(plan.device);
    // A binary shows no operands either. It has no IR to give, and that failure says why it cannot be tuned.
    if (found.empty()) kernel.program.output(plan.device, CP_OUTPUT_LOWERED);
    for (const cp_operand_info_t& operand : found) {
      if (operand.kernel != kernel.symbol || operand.loads + operand.stores == 0) continue;
      std::vector<uint32_t> own;
      for (const std::string& choice : plan.choices.empty() ? default_choices(operand, device) : plan.choices)
        if (reaches(choice, operand)) own.push_back(number_of(choice));
      if (plan.choices.empty() && takes_shares(operand, device))
        for (const uint32_t percent : kFirstShares) own.push_back(kShare + percent);
      if (own.empty()) continue;
      choices_.push_back(std::move(own));
      operands_.push_back({index, operand.path, *operand.name ? operand.name : operand.path});
    }
  }
}

bool Space::offers(const std::string& choice) const { return std::ranges::count(policies_, choice) > 0; }

uint32_t Space::number_of(const std::string& policy) {
  if (!offers(policy)) policies_.push_back(policy);
  return std::ranges::find(policies_, policy) - policies_.begin();
}

std::string Space::policy(uint32_t choice) const {
  return is_share(choice) ? cat("keep(", choice - kShare, "%)") : policies_[choice];
}

Lines Space::lines(const Candidate& candidate) const {
  Lines lines;
  for (size_t index = 0; index < operands_.size(); ++index) {
    if (candidate[index] == 0) continue;
    const Operand& operand = operands_[index];
    const std::string flags = policy(candidate[index]);
    lines.push_back(plan_.line(operand.kernel, cat(operand.path, '=', flags), cat(operand.name, '=', flags)));
  }
  return lines;
}

}  // namespace cp::tune
