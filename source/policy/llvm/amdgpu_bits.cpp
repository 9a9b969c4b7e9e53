// The meanings are those of the memory-model tables in LLVM's "User Guide for AMDGPU Backend".
#include "policy/llvm/amdgpu_bits.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "support/text.hpp"

namespace cp::policy::llvm::amdgpu {
namespace {

constexpr Bits glc = 1, slc = 2, dlc = 4;
constexpr Bits sc0 = 1, nt = 2, sc1 = 16;
// RDNA 4 has two fields: a temporal hint and a scope. Its hint 3 is a bypass only at system scope.
constexpr Bits temporal_field = 7, non_temporal = 1, high_temporal = 2, bypass = 3;
constexpr Bits scope_field = 24, device_scope = 16, system_scope = 24;

using Names = std::array<std::pair<std::string_view, Bits>, 3>;
constexpr Names classic_names{{{"glc", glc}, {"slc", slc}, {"dlc", dlc}}};
constexpr Names cdna3_names{{{"sc0", sc0}, {"sc1", sc1}, {"nt", nt}}};
constexpr Names scope_names{
    {{"scope:SCOPE_SE", 8}, {"scope:SCOPE_DEV", device_scope}, {"scope:SCOPE_SYS", system_scope}}};
constexpr std::array<std::string_view, 4> temporal_names{"RT", "NT", "HT", "BYPASS"};

Bits read_temporal(std::string_view word) {
  const std::string_view hint = word.substr(word.find('_', std::size("th:TH_")) + 1);
  const auto* const found = std::ranges::find(temporal_names, hint);
  return found == temporal_names.end() ? temporal_field : found - temporal_names.begin();
}

}  // namespace

Family::Family(std::string_view target) {
  if (is_one_of(target, {"gfx908", "gfx90a"})) kind_ = Kind::cdna2;
  if (is_one_of(target, {"gfx942", "gfx950"})) kind_ = Kind::cdna3;
  if (target.starts_with("gfx110") || target.starts_with("gfx115")) kind_ = Kind::rdna3;
  if (target.starts_with("gfx120")) kind_ = Kind::rdna4;
}

Policy Family::supported() const {
  if (kind_ == Kind::other) return {CP_ACCESS_CACHED, CP_ACCESS_CACHED};
  cp_access_flags_t both = CP_ACCESS_CACHED | CP_ACCESS_STREAM | CP_ACCESS_BYPASS_L1;
  // The older families have no bit that takes an access past their L2, where ordinary memory is not coherent.
  if (kind_ == Kind::cdna2 || kind_ == Kind::rdna3) return {both, both};
  both |= CP_ACCESS_VOLATILE;
  if (kind_ == Kind::rdna4) both |= CP_ACCESS_KEEP | CP_ACCESS_BYPASS_L2;
  return {both, both | CP_ACCESS_WRITE_THROUGH};
}

std::string Family::why_unsupported(cp_access_flags_t flags) const {
  if (kind_ == Kind::other) return "libcp does not know the cache bits of this target";
  if (flags & CP_ACCESS_VOLATILE) {
    return "no instruction makes its L2 coherent with the host or a peer for ordinary memory; use bypass_l1, "
           "on memory that is exportable or allocated with bypass_l2";
  }
  if (flags & CP_ACCESS_BYPASS_L2)
    return "no instruction bypasses its L2 for ordinary memory; allocate the memory with bypass_l2 instead";
  return flags & CP_ACCESS_KEEP ? "no instruction raises a line's priority in its caches"
                                : "no store is written through its L2";
}

Bits Family::bits(cp_access_kind_t kind, cp_access_flags_t flags) const {
  const bool loads = kind == CP_ACCESS_KIND_LOAD;
  const auto given = [&](cp_access_flags_t flag, Bits value) { return flags & flag ? value : 0; };
  // Before CDNA 3 and RDNA 4, a store needs no bit to pass the first caches: they are written through.
  switch (kind_) {
    case Kind::cdna2:
      return given(CP_ACCESS_STREAM, glc | slc) | given(CP_ACCESS_BYPASS_L1, loads ? glc : 0);
    case Kind::cdna3:
      return given(CP_ACCESS_STREAM, nt) | given(CP_ACCESS_BYPASS_L1, sc1) |
             given(CP_ACCESS_VOLATILE | CP_ACCESS_WRITE_THROUGH, sc0 | sc1);
    case Kind::rdna3:
      return given(CP_ACCESS_STREAM, loads ? slc | dlc : glc | slc | dlc) |
             given(CP_ACCESS_BYPASS_L1, loads ? glc : 0);
    case Kind::rdna4:
      return given(CP_ACCESS_STREAM, non_temporal) | given(CP_ACCESS_KEEP, high_temporal) |
             given(CP_ACCESS_BYPASS_L1, device_scope) | given(CP_ACCESS_VOLATILE, system_scope) |
             given(CP_ACCESS_BYPASS_L2 | CP_ACCESS_WRITE_THROUGH, bypass | system_scope);
    default:
      return 0;
  }
}

Bits Family::scope_mask() const {
  if (kind_ == Kind::other) return glc | dlc;
  return kind_ == Kind::rdna4 ? scope_field : kind_ == Kind::cdna3 ? sc0 | sc1 : glc;
}

Bits Family::hint_mask() const {
  return kind_ == Kind::rdna4 ? temporal_field : kind_ == Kind::rdna3 ? slc | dlc : slc;
}

Bits Family::combine(Bits written, Bits wanted) const {
  constexpr Bits bypasses = bypass | system_scope;
  if (kind_ != Kind::rdna4) return (written & ~hint_mask()) | wanted;
  const Bits scope = std::max(written & scope_field, wanted & scope_field);
  return (written & ~(bypasses | temporal_field)) | scope | (wanted & temporal_field);
}

bool Family::honours(Bits seen, Bits wanted) const {
  if ((seen & hint_mask()) != (wanted & hint_mask())) return false;
  return kind_ == Kind::rdna4 ? (seen & scope_field) >= (wanted & scope_field) : (seen & wanted) == wanted;
}

std::string Family::spell(cp_access_kind_t kind, Bits bits) const {
  std::string text;
  if (kind_ == Kind::rdna4) {
    if (const Bits hint = bits & temporal_field)
      text = cat(kind == CP_ACCESS_KIND_LOAD ? " th:TH_LOAD_" : " th:TH_STORE_", temporal_names.at(hint));
    for (const auto& [name, value] : scope_names) text += (bits & scope_field) == value ? cat(' ', name) : "";
    return text;
  }
  for (const auto& [name, value] : kind_ == Kind::cdna3 ? cdna3_names : classic_names)
    text += bits & value ? cat(' ', name) : "";
  return text;
}

Bits Family::read(std::string_view instruction) const {
  const Names& names = kind_ == Kind::rdna4   ? scope_names
                       : kind_ == Kind::cdna3 ? cdna3_names
                                              : classic_names;
  Bits bits = 0;
  for (const std::string_view word : split(instruction, ' ')) {
    if (word.starts_with("th:TH_")) bits |= read_temporal(word);
    for (const auto& [name, value] : names) bits |= word == name ? value : 0;
  }
  return bits;
}

std::string Family::assembly(cp_access_kind_t kind, bool flat, uint64_t bytes, Bits bits) const {
  constexpr std::array<std::string_view, 5> cdna_sizes{"byte", "short", "dword", "dwordx2", "dwordx4"};
  const bool loads = kind == CP_ACCESS_KIND_LOAD;
  const bool cdna = kind_ == Kind::cdna2 || kind_ == Kind::cdna3;
  const bool widens = loads && bytes < 4;
  const std::string size = cdna ? cat(widens ? "u" : "", cdna_sizes.at(std::countr_zero(bytes)))
                                : cat(widens ? 'u' : 'b', 8 * bytes);
  const std::string access = cat(flat ? "flat_" : "global_", loads ? "load_" : "store_", size, " $0, $1",
                                 flat ? "" : ", off", spell(kind, bits), "\\0A");
  // The compiler does not look inside, so it neither waits for the access nor keeps it 20 cycles away from a
  // matrix instruction that uses the same registers.
  if (cdna) return cat("s_nop 15\\0As_nop 3\\0A", access, "s_waitcnt vmcnt(0)", flat ? " lgkmcnt(0)" : "");
  if (kind_ == Kind::rdna3) {
    return cat(access, loads ? "s_waitcnt vmcnt(0)" : "s_waitcnt_vscnt null, 0",
               flat ? "\\0As_waitcnt lgkmcnt(0)" : "");
  }
  // LLVM lets all earlier accesses finish before a store at system scope.
  const bool drains = !loads && (bits & scope_field) == system_scope;
  return cat(drains ? "s_wait_loadcnt 0\\0As_wait_samplecnt 0\\0As_wait_bvhcnt 0\\0As_wait_kmcnt 0\\0A"
                      "s_wait_storecnt 0\\0A"
                    : "",
             access, loads ? "s_wait_loadcnt 0" : "s_wait_storecnt 0", flat ? "\\0As_wait_dscnt 0" : "");
}

}  // namespace cp::policy::llvm::amdgpu
