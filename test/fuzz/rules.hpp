// Policies that reach whatever code the fuzzer came up with.
#pragma once

#include <array>

#include "policy/report.hpp"
#include "policy/syntax/rule.hpp"
#include "target.hpp"

namespace cp::fuzz {

// Picks by the input's length, so that a seed stays a plain file of its format.
class Choices {
 public:
  explicit Choices(std::string_view input) : state_(input.size()) {}

  size_t below(size_t count) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return (state_ >> 33) % count;
  }
  template <class Item>
  Item of(std::initializer_list<Item> items) {
    return items.begin()[below(items.size())];
  }

 private:
  uint64_t state_;
};

// For some of the operands; mostly with best_effort, since a refusal ends a lowering before it edits.
inline std::vector<policy::Rule> rules_for(const std::vector<policy::Operand>& operands, Choices& choices) {
  std::vector<policy::Rule> rules;
  const bool strict = choices.below(8) == 0;
  for (const policy::Operand& operand : operands) {
    if (rules.size() == 12) break;
    if (!rules.empty() && choices.below(4) == 0) continue;
    const char* flags = choices.of({"stream", "stream", "keep", "cached", "bypass_l1", "bypass_l2",
                                    "volatile", "load.stream,store.write_through", "keep,bypass_l1"});
    policy::Rule rule{.kernel = operand.kernel,
                      .policy = policy::parse_policy(cat(flags, strict ? "" : ",best_effort")),
                      .variant = choices.of({"", "", "other"}),
                      .optional = !strict,
                      .source = "fuzz"};
    if (accepts([&] { rule.path = policy::parse_path(operand.path); })) rules.push_back(std::move(rule));
  }
  return rules;
}

}  // namespace cp::fuzz
