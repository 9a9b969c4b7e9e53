// Warps on SPIR-V. A warp is 32 consecutive threads whatever the device's sub-groups are, and passes values
// through local memory: see source/targets/spirv/pauses.hpp.
#pragma once
#pragma clang system_header

#include <cp_device/targets/paused_warp.h>

extern "C" __CP_PAUSE unsigned __cp_warp_equal(unsigned __mask, unsigned __value);

template <__cp_direction _Direction, class _Word>
__CP_INLINE _Word __cp_shuffle(unsigned __mask, _Word __word, unsigned __operand, int __width) {
  const unsigned __lane = __cp_source_lane<_Direction>(__cp_lane(), __operand, __width);
  _Word __result = __cp_warp_shuffle(__mask, __word, __lane);
  if constexpr (sizeof __word == 8) __result |= _Word(__cp_warp_shuffle(__mask, __word >> 32, __lane)) << 32;
  return __result;
}

__CP_INLINE unsigned __cp_warp_match(unsigned __mask, unsigned long __value) {
  const unsigned __low = __cp_warp_equal(__mask, __value);
  return __low & __cp_warp_equal(__mask, __value >> 32);
}
