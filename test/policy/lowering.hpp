// Short ways to write a kernel, lower it and look at what happened.
#pragma once

#include "catch.hpp"
#include "policy/ptx/ptx.hpp"
#include "support/error.hpp"

namespace cp::policy::testing {

inline std::string header(std::string_view target = "sm_90", std::string_view version = "9.0") {
  return cat(".version ", version, "\n.target ", target, "\n.address_size 64\n");
}

// k(a, b, c, struct s), with the first three loaded into %a, %b and %c.
inline std::string entry(std::string_view body, std::string_view name = "k") {
  return cat(".visible .entry ", name,
             "(.param .u64 a, .param .u64 b, .param .u64 c, .param .align 8 .b8 s[64]) {\n",
             ".reg .pred %p; .reg .b32 %r<9>; .reg .b64 %a, %b, %c, %d<9>;\n",
             "ld.param.u64 %a, [a]; ld.param.u64 %b, [b]; ld.param.u64 %c, [c];\n",
             "mov.u32 %r0, %tid.x; setp.eq.u32 %p, %r0, 0;\n", body, "\nret; }\n");
}

inline std::string kernel(std::string_view body, std::string_view before = "") {
  return cat(header(), before, entry(body));
}

struct Attempt {
  cp_result_t code = CP_RESULT_SUCCESS;
  std::string message;
};

template <class Action>
Attempt attempt(const Action& action) {
  try {
    action();
    return {};
  } catch (const Error& error) {
    return {error.code(), error.what()};
  }
}

struct Lowered : Attempt {
  std::string text;
  Report report;

  // "applied ambiguous"
  std::string outcomes() const {
    std::vector<std::string> words;
    words.reserve(report.entries.size());
    for (const Entry& entry : report.entries) words.emplace_back(to_string(entry.outcome));
    return join(words, " ");
  }
};

inline std::vector<Rule> rules(std::string_view text, std::string_view variant = "") {
  std::vector<Rule> parsed = parse_rules(text, "test");
  for (Rule& rule : parsed) rule.variant = variant;
  return parsed;
}

inline Lowered lower(const std::string& text, const std::vector<Rule>& rules,
                     std::string_view target = "sm_90") {
  std::vector<policy::ptx::Module> modules{{"unit", text}};
  Report report;
  const Attempt result = attempt(
      [&] { policy::ptx::lower(modules, rules, target, {{"k", {"x", "weights", "y", "args"}}}, report); });
  return {result, modules[0].text, report};
}

inline Lowered lower(const std::string& text, const char* policy, std::string_view target = "sm_90") {
  return lower(text, rules(policy), target);
}

// Each operand with a letter for each load, store and atomic, and a `?` for each that is not its alone.
inline std::string operands(const std::string& text, std::string_view kernel = "") {
  std::vector<std::string> words;
  for (const Operand& operand : policy::ptx::survey({{"unit", text}}, {}))
    if (kernel.empty() || operand.kernel == kernel)
      words.push_back(cat(operand.path, ':', std::string(operand.loads, 'l'),
                          std::string(operand.stores, 's'), std::string(operand.atomics, 'a'),
                          std::string(operand.shared, '?')));
  return join(words, " ");
}

inline size_t count(std::string_view text, std::string_view part) {
  size_t found = 0;
  for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++found;
  return found;
}

}  // namespace cp::policy::testing
