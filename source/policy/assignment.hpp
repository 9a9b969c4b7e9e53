// Gives each access of one kernel, or of one variant of it, its flags and its lines in the report.
#pragma once

#include <map>
#include <set>

#include "policy/operands.hpp"
#include "policy/plan.hpp"

namespace cp::policy {

// A rule that names an operand of the kernel at hand.
struct Binding {
  const Rule* rule = nullptr;
  Pattern pattern;
  size_t specificity = 0;  // Of its kernel pattern.
  bool reached = false;    // Whether it has an access, even one that another rule wins.
};

// The flags of two sides as one. Of two shares, it has the first.
constexpr cp_access_flags_t both_sides(cp_access_flags_t load, cp_access_flags_t store) {
  return load | (load & CP_ACCESS_KEEP_SHARE ? store & ~share_bits : store);
}

// Refusals wait until the report is whole.
class Refusals {
 public:
  void add(cp_result_t code, const std::string& message);
  // Fails with the first refusal of the most basic kind, if there is any.
  void raise() const;

 private:
  std::map<cp_result_t, std::pair<std::string, size_t>> first_;  // Message and count.
};

class Assignment {
 public:
  struct Setting {
    const flow::Program& program;
    const Target& target;
    Report& report;
    Refusals& refusals;
  };

  // `bindings` are in order of precedence, the winner first.
  Assignment(const Setting& setting, const flow::Analysis& analysis, std::vector<Binding*> bindings,
             std::string_view variant);

  // The edits of each context.
  std::vector<std::vector<Body::Edit>> run();

 private:
  // A rule's claim on an origin.
  struct Claim {
    Binding* binding = nullptr;
    bool certain = true;
    bool wins = true;
    std::string operand;
  };
  struct Wish {
    const Claim* claim;
    cp_access_flags_t flags;
  };

  const std::vector<Claim>& claims_on(flow::OriginId origin);
  std::vector<Claim> claims_through(const std::vector<flow::OriginId>& origins) const;
  std::string operand_name(const Binding& binding, Path path) const;
  cp_access_flags_t collect(const std::vector<Claim>& claims, const flow::Access& access, bool& agreed);
  Rewrite doubt(const flow::Access& access, const flow::Attribution& found) const;
  bool is_named_by_map(const flow::Access& access, const flow::Attribution& found);
  cp_access_flags_t assign(uint32_t function, uint32_t index, const flow::Attribution& found);
  void record(uint32_t function, uint32_t index, const Rewrite& rewrite, bool refused);

  const Setting& setting_;
  const flow::Analysis& analysis_;
  const flow::Function& kernel_;
  std::vector<Binding*> bindings_;
  std::string_view variant_;
  std::vector<std::optional<std::vector<Claim>>> claims_;
  std::vector<Claim> exposed_;
  std::vector<Claim> escaped_;
  std::vector<Wish> wishes_;  // For the access at hand.
  std::set<std::tuple<uint32_t, uint32_t, std::string_view, cp_outcome_t>> recorded_;
};

}  // namespace cp::policy
