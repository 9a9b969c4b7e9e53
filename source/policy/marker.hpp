// The names by which <cp/kernel/accesses.h> marks an access that has a policy of its own.
#pragma once

#include <optional>
#include <string_view>

#include "policy/syntax/rule.hpp"

namespace cp::policy {

// What the report calls the operand of such an access.
inline constexpr std::string_view source_operand = "<source>";

// Whether code in any language, or a name, may hold a marker. Code that holds none needs no lowering for
// them.
bool may_be_marked(std::string_view code);

// PTX calls an undefined function, "needs_libcp_for_policy_2", just before the access. Zero for any other
// name.
cp_access_flags_t flags_of_ptx_marker(std::string_view symbol);

// LLVM IR and SPIR-V call an undefined function with the address, and for a store also the value.
struct Marker {
  cp_access_kind_t kind;
  cp_access_flags_t flags;
  uint32_t bytes;  // Of the value, which is aligned to them.
};
std::optional<Marker> marker_of(std::string_view symbol);

}  // namespace cp::policy
