// The input is a policy file. What follows a NUL in it is a symbol, for its patterns to meet.
#include "policy/syntax/names.hpp"
#include "policy/syntax/rule.hpp"
#include "target.hpp"

namespace cp::fuzz {
namespace {

// Bundles store a rule as its text.
void require_text_reads_back(const policy::Rule& rule) {
  const std::vector<policy::Rule> again = policy::parse_rules(to_string(rule), "written");
  require(again.size() == 1 && again[0].target == rule.target && again[0].kernel == rule.kernel &&
              again[0].path == rule.path && again[0].policy == rule.policy,
          "a rule reads back as it was written");
}

}  // namespace

bool feed(std::string_view input) {
  const std::string_view text = input.substr(0, input.find('\0'));
  const std::string_view symbol =
      text == input ? "_ZN2ns4gemmIfLi4EEEvPKT_PS1_" : input.substr(text.size() + 1);
  const policy::Name name(symbol);
  policy::display_name(symbol);
  policy::split_variant(symbol);
  accepts([&] { policy::validate_variant_name(symbol); });
  accepts([&] { policy::parse_policy(text); });
  accepts([&] { policy::parse_path(text); });

  std::vector<policy::Rule> rules;
  if (!accepts([&] { rules = policy::parse_rules(text, "input.policy"); })) return false;
  for (const policy::Rule& rule : rules) {
    require_text_reads_back(rule);
    name.specificity(rule.kernel);
    is_for_target(rule, "sm_90a");
  }
  return true;
}

}  // namespace cp::fuzz
