// Writes an access as IR that AMD's code generator turns into instructions with given cache bits.
#pragma once

#include "policy/llvm/amdgpu_bits.hpp"
#include "policy/llvm/lower.hpp"

namespace cp::policy::llvm::amdgpu {

// Ends the text of each instruction that must carry bits, before the number of its Site.
inline constexpr std::string_view site_mark = ", !cp.site ";

// Scalar loads take no bits. This call hides from the compiler that an address is the same in every lane.
inline constexpr std::string_view in_lanes = R"( asm "", "=v,0"()";

// The ways to get bits, from the one that restrains the compiler least.
enum class Form { plain, non_temporal, device_atomic, system_atomic, volatile_access, assembly };

Form form_for(const Family& family, cp_access_kind_t kind, cp_access_flags_t flags);

// Whether the access can be written in that form.
bool fits(const Access& access, cp_access_kind_t kind, Form form);

// What the loads, or the stores, of one access become.
struct Side {
  Form form = Form::plain;
  Bits bits = 0;
  std::string mark;  // Empty if this side has no policy.
};

void write_access(const Family& family, const Access& access, const Side& loads, const Side& stores,
                  Replacement& code);

}  // namespace cp::policy::llvm::amdgpu
