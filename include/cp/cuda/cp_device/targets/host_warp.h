// Warps on the host, where one pause can pass 64 bits.
#pragma once
#pragma clang system_header

#define __CP_PAUSE __device__
#include <cp_device/targets/paused_warp.h>

extern "C" {
__CP_PAUSE unsigned long __cp_warp_wide_shuffle(unsigned __mask, unsigned long __value, unsigned __lane);
__CP_PAUSE unsigned long __cp_warp_match(unsigned __mask, unsigned long __value);
}

template <__cp_direction _Direction, class _Word>
__CP_INLINE _Word __cp_shuffle(unsigned __mask, _Word __word, unsigned __operand, int __width) {
  const unsigned __lane = __cp_source_lane<_Direction>(__cp_lane(), __operand, __width);
  if constexpr (sizeof __word == 4) return __cp_warp_shuffle(__mask, __word, __lane);
  return __cp_warp_wide_shuffle(__mask, __word, __lane);
}
