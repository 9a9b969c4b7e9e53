// The cache bits of AMD's memory instructions, numbered as in the last argument of the buffer intrinsics.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "policy/syntax/rule.hpp"

namespace cp::policy::llvm::amdgpu {

using Bits = uint32_t;

// Targets whose bits mean the same.
class Family {
 public:
  explicit Family(std::string_view target);

  Policy supported() const;
  std::string why_unsupported(cp_access_flags_t flags) const;

  // For supported flags.
  Bits bits(cp_access_kind_t kind, cp_access_flags_t flags) const;

  // Whether the bits widen the scope in which the access is coherent.
  bool is_coherent(Bits bits) const { return (bits & scope_mask()) != 0; }
  // Replaces the hints of `written`, and keeps its coherence.
  Bits combine(Bits written, Bits wanted) const;
  bool honours(Bits seen, Bits wanted) const;

  // As modifiers of an instruction, each after a space.
  std::string spell(cp_access_kind_t kind, Bits bits) const;
  Bits read(std::string_view instruction) const;

  // Inline assembly that loads $0 from $1, or stores $1 at $0, and waits for that. `bytes` is a power of two
  // up to 16.
  std::string assembly(cp_access_kind_t kind, bool flat, uint64_t bytes, Bits bits) const;

 private:
  enum class Kind { other, cdna2, cdna3, rdna3, rdna4 };
  Bits scope_mask() const;
  Bits hint_mask() const;

  Kind kind_ = Kind::other;
};

}  // namespace cp::policy::llvm::amdgpu
