// Policies as the cache bits of AMD's instructions.
#pragma once

#include "policy/llvm/amdgpu_bits.hpp"
#include "policy/llvm/lower.hpp"

namespace cp::policy::llvm::amdgpu {

// The loads, or the stores, that one access became.
struct Site {
  std::string location;  // As in the report.
  cp_access_kind_t kind;
  cp_access_flags_t flags;
  Bits bits;
  bool intrinsic;
  std::string function;  // Its symbol.
};

struct Lowered {
  Changes changes;
  std::vector<Site> sites;
  std::string text;  // Both are empty if nothing changed.
  Module marked;     // The same, with line numbers that tell the sites apart and no other debug information.
};

// Whether it is a kernel's definition.
bool is_kernel(const Function& function);

// The result must go to the code generator with no further optimisation. Fails as policy::plan does.
Lowered lower(Module module, const Interface& interface, const std::vector<Rule>& rules,
              const std::string& target, Report& report);

// Holds the report to the disassembly of `marked`, whose memory instructions end in "// ADDRESS line N": each
// entry gets the instructions that it became. Fails with POLICY_REFUSED where their bits did not arrive.
void confirm(const std::vector<Site>& sites, std::string_view disassembly, const std::string& target,
             Report& report);

// The line of a site's instructions, and that of all others.
inline constexpr uint64_t first_site_line = 2;
inline constexpr uint64_t other_line = 1;

}  // namespace cp::policy::llvm::amdgpu
