// What each flag becomes on each kind of instruction.
#pragma once

#include "policy/plan.hpp"
#include "policy/ptx/program.hpp"

namespace cp::policy::ptx {

// The number in sm_90a or compute_90; zero for any other name.
uint32_t architecture(std::string_view target);

// What one module may use on one target.
struct Dialect {
  Dialect(const Unit& unit, std::string_view target);

  uint32_t version = 0;       // 87 for PTX 8.7.
  bool raise_target = false;  // L2 hints need the module's .target raised to sm_80.
  std::string no_hints;       // Why there are no L2 hints; empty if there are.
  std::string_view varying;   // A special register that ptxas takes to differ between threads.
  std::string prefix;         // Of new registers: nothing in the module starts with it.
};

// An L2 eviction priority. Each function that uses one makes it once, at its start.
struct Hint {
  uint32_t kept_percent = 0;  // Of the lines, evicted last. The others are evicted first.
  auto operator<=>(const Hint&) const = default;
};
std::string hint_definition(const Dialect& dialect, Hint hint);

struct Lowered {
  Rewrite rewrite;
  std::string text;  // What replaces the site, on one line. Empty if it stays.
  std::optional<Hint> hint;
};

Lowered lower_access(const Unit& unit, const Dialect& dialect, const Site& site, cp_access_flags_t flags);

// The instruction on one line, without comments or its ';'.
std::string instruction_text(const Unit& unit, const Site& site);

constexpr std::string_view no_bypass = "NVIDIA GPUs have no access that bypasses L2";
constexpr std::string_view no_priorities = "L2 eviction priorities need sm_80 or later";

}  // namespace cp::policy::ptx
