// Decides, for any language, which accesses get which flags and which functions must be cloned for that.
//
// A lowering translates its input into a flow::Program, implements Target, calls plan(), and then edits its
// input as each Body says. Matching rules, refusing and reporting all happen here.
#pragma once

#include "policy/flow/flow.hpp"
#include "policy/report.hpp"
#include "policy/syntax/rule.hpp"

namespace cp::policy {

// What one access would become under some flags.
struct Rewrite {
  // APPLIED: every flag is honoured, even if the instruction need not change for that.
  // APPROXIMATED: `applied` is the nearest thing, which is taken only under best_effort.
  // UNSUPPORTED: nothing comes near, so under best_effort the access is left.
  // PRESERVED: the access is left, since the kernel may rely on what it says. Never a refusal.
  cp_outcome_t outcome = CP_OUTCOME_APPLIED;
  cp_access_flags_t applied = 0;
  std::string after;   // The new instruction, for the report.
  std::string reason;  // For any outcome but APPLIED.
  // How an approximation or UNSUPPORTED is refused: UNSUPPORTED if the target or the language's version is
  // the cause, POLICY_REFUSED if this kind of instruction is.
  cp_result_t refusal = CP_RESULT_ERROR_UNSUPPORTED;
};

constexpr std::string_view no_shares = "its caches cannot keep only a share of an operand";

// What the planner asks of a lowering. `function` is an index into Program::functions.
class Target {
 public:
  virtual ~Target() = default;

  virtual std::string_view name() const = 0;
  // A rule with other flags is UNSUPPORTED whatever the kernel, unless it has best_effort.
  virtual Policy supported() const = 0;
  // Why the target lacks `flags`, for that message.
  virtual std::string why_unsupported(cp_access_flags_t /*flags*/) const { return {}; }

  virtual std::string location(uint32_t function, const flow::Access& access) const = 0;  // "unit:line"
  virtual std::string text(uint32_t function, const flow::Access& access) const = 0;
  // Changes nothing. `flags` is never zero, never holds best_effort, and may hold unsupported flags. Ordered
  // and opaque accesses are never asked about.
  virtual Rewrite rewrite(uint32_t function, const flow::Access& access, cp_access_flags_t flags) const = 0;
};

// One version of a function. Every body is described against the function as it was written, so take the
// clones before changing a function in place.
struct Body {
  struct Edit {
    uint32_t access = 0;          // An index into Function::accesses, rising.
    cp_access_flags_t flags = 0;  // As given to Target::rewrite, which said APPLIED or APPROXIMATED. Zero
                                  // only for a marked access, which then becomes an ordinary one.
    auto operator<=>(const Edit&) const = default;
  };
  struct Redirect {
    uint32_t call = 0;  // An index into Function::calls, rising.
    uint32_t body = 0;  // The clone to call instead: an index into the plan.
  };
  uint32_t function = 0;
  bool clone = false;  // A copy named `symbol`, with the original's linkage. Otherwise the function itself.
  std::string symbol;
  std::vector<Edit> edits;
  std::vector<Redirect> redirects;
};

// The bodies to change or add; none if no rule reaches the program and it has no marked access.
// Adds to `report`, even when it fails:
//   INVALID_POLICY  a rule that is not optional names no kernel or operand, or reaches no access
//   UNSUPPORTED     the target lacks a flag
//   POLICY_REFUSED  an access is ambiguous, untraceable or of a kind that cannot carry a flag
std::vector<Body> plan(const flow::Program& program, const std::vector<Rule>& rules, const Target& target,
                       Report& report);

// Every operand that has an access, kernel by kernel.
std::vector<Operand> survey(const flow::Program& program, Census* census = nullptr);

}  // namespace cp::policy
