// The parsed form of a policy line, such as `sm_90 gemm:w=stream`, and its conversion from and to text.
#pragma once

#include <cp/cp.h>

#include <string>
#include <string_view>
#include <vector>

#include "policy/syntax/ranges.hpp"

namespace cp::policy {

// CP_ACCESS_* flags for each side. Zero leaves that side as written.
struct Policy {
  cp_access_flags_t load = 0;
  cp_access_flags_t store = 0;
  bool operator==(const Policy&) const = default;
};

// `keep(40%)` is CP_ACCESS_KEEP_SHARE with the percentage, from 1 to 99, in the upper half of the flags.
constexpr cp_access_flags_t keep_share(uint32_t percent) { return CP_ACCESS_KEEP_SHARE | percent << 16; }
constexpr uint32_t kept_percent(cp_access_flags_t flags) { return flags >> 16; }
constexpr cp_access_flags_t share_bits = keep_share(0xffff);

// The operand of a rule, as the way to a pointer: `1`, `w`, `0+16`, `2[]`, `@lut+8[]`.
struct Path {
  enum class Root { position, name, variable };
  struct Step {
    bool table = false;  // `[]`, or else `+offset`.
    uint64_t offset = 0;
    auto operator<=>(const Step&) const = default;
  };
  Root root = Root::position;
  uint32_t position = 0;
  std::string name;
  std::vector<Step> steps;
  auto operator<=>(const Path&) const = default;
};

struct Rule {
  std::string target;  // Empty: every target.
  std::string kernel;  // A name or glob, mangled or demangled.
  Path path;
  Policy policy;
  std::string variant;    // Empty: the kernel itself. Otherwise the clone of that name.
  bool optional = false;  // From a policy file: no error if the program lacks the kernel.
  std::string source;     // Where it was written, for messages: "tuned.policy:3".
  BlockRange blocks;      // The launches that it holds for.
};

// Parses any number of lines. `source` names them in messages. Fails with INVALID_POLICY.
std::vector<Rule> parse_rules(std::string_view text, std::string_view source);

// Parses what follows the `=`: "load.stream,store.cached". Fails with INVALID_POLICY.
Policy parse_policy(std::string_view text);

// Parses what stands between the `:` and the `=`: "0+16[]". Fails with INVALID_POLICY.
Path parse_path(std::string_view text);

// Fails with INVALID_POLICY if flags are unknown, contradict each other or stand on the wrong side.
void validate(const Policy& policy);

// The flags that ask for something: all but best_effort, which only modifies the others.
constexpr cp_access_flags_t requests(cp_access_flags_t flags) {
  return flags & ~static_cast<cp_access_flags_t>(CP_ACCESS_BEST_EFFORT);
}

// Whether all that the policy asks for may be left out. best_effort does not cover volatile.
constexpr bool is_optional(const Policy& policy) {
  const auto allows = [](cp_access_flags_t flags) {
    return !requests(flags) || (flags & CP_ACCESS_BEST_EFFORT && !(flags & CP_ACCESS_VOLATILE));
  };
  return allows(policy.load) && allows(policy.store);
}

// "stream,bypass_l1", or "none".
std::string flags_to_string(cp_access_flags_t flags);

// Canonical text, which parses back to the same value. A rule's variant is no part of its text.
std::string to_string(const Rule& rule);
std::string to_string(const Path& path);
std::string to_string(const Policy& policy);

// The oldest version of the format that has all the forms in `rules`.
uint64_t format_version(const std::vector<Rule>& rules);

// Whether the rule is meant for `target`. A rule for sm_90 also holds for sm_90a.
bool is_for_target(const Rule& rule, std::string_view target);

}  // namespace cp::policy
