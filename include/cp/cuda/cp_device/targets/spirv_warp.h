// Warps on SPIR-V. A warp is 32 consecutive threads whatever the device's sub-groups are, and passes values
// through local memory: see source/targets/spirv/pauses.hpp.
#pragma once
#pragma clang system_header

extern "C" {
__CP_PAUSE void __cp_warp_sync(unsigned __mask);
__CP_PAUSE unsigned __cp_warp_shuffle(unsigned __mask, unsigned __value, unsigned __lane);
__CP_PAUSE unsigned __cp_warp_add(unsigned __mask, unsigned __value);
__CP_PAUSE unsigned __cp_warp_min(unsigned __mask, unsigned __value);
__CP_PAUSE unsigned __cp_warp_max(unsigned __mask, unsigned __value);
__CP_PAUSE unsigned __cp_warp_and(unsigned __mask, unsigned __value);
__CP_PAUSE unsigned __cp_warp_or(unsigned __mask, unsigned __value);
__CP_PAUSE unsigned __cp_warp_xor(unsigned __mask, unsigned __value);
__CP_PAUSE unsigned __cp_warp_equal(unsigned __mask, unsigned __value);
__CP_PAUSE unsigned __cp_warp_active();
}

__CP_INLINE unsigned __cp_lane() {
  const unsigned __row = __CP_READ_INDEX(tid, y) + __CP_READ_INDEX(ntid, y) * __CP_READ_INDEX(tid, z);
  return (__CP_READ_INDEX(tid, x) + __CP_READ_INDEX(ntid, x) * __row) % 32;
}

template <__cp_direction _Direction, class _Word>
__CP_INLINE _Word __cp_shuffle(unsigned __mask, _Word __word, unsigned __operand, int __width) {
  const unsigned __lane = __cp_source_lane<_Direction>(__cp_lane(), __operand, __width);
  _Word __result = __cp_warp_shuffle(__mask, __word, __lane);
  if constexpr (sizeof __word == 8) __result |= _Word(__cp_warp_shuffle(__mask, __word >> 32, __lane)) << 32;
  return __result;
}

__CP_INLINE unsigned __cp_ballot(unsigned __mask, bool __predicate) {
  return __cp_warp_or(__mask, unsigned(__predicate) << __cp_lane());
}

__CP_INLINE unsigned __cp_warp_match(unsigned __mask, unsigned long __value) {
  const unsigned __low = __cp_warp_equal(__mask, __value);
  return __low & __cp_warp_equal(__mask, __value >> 32);
}
