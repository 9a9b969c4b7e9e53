// The cache controls of Intel's load and store messages, and which of them each policy is.
#pragma once

#include <string>

#include "policy/plan.hpp"

namespace cp::policy::spirv {

// How the controls are asked of the compiler.
enum class Mechanism {
  none,
  decorations,  // SPV_INTEL_cache_controls
  builtins,     // __builtin_IB_lsc_*
};

// Newer than the headers of some distributions.
inline constexpr uint32_t cache_controls_capability = 6441;
inline constexpr uint32_t load_control_decoration = 6442;
inline constexpr uint32_t store_control_decoration = 6443;

// What one message does at the first-level cache and at the shared one, which Intel calls L3.
struct Control {
  std::string_view isa;  // As the disassembler prints it: "st.uc".
  uint32_t builtin;      // The last argument of a builtin.
  uint32_t first;        // The operands of the decorations.
  uint32_t shared;
};

Policy supported_policies(Mechanism mechanism);

// `flags` are supported ones.
const Control& control_for(cp_access_kind_t kind, cp_access_flags_t flags);

// Whether a decoration of the input asks for more coherence than the default has.
bool is_coherent(uint32_t decoration, uint32_t value);

}  // namespace cp::policy::spirv
