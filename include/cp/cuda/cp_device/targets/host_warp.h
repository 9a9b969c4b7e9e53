// Warps on the host. The functions declared first are defined nowhere: the adapter turns each call into a
// pause, during which it computes the result for the lanes that met.
#pragma once
#pragma clang system_header

extern "C" {
__device__ void __cp_warp_sync(unsigned __mask);
__device__ unsigned __cp_warp_shuffle(unsigned __mask, unsigned __value, unsigned __lane);
__device__ unsigned long __cp_warp_wide_shuffle(unsigned __mask, unsigned long __value, unsigned __lane);
__device__ unsigned __cp_warp_add(unsigned __mask, unsigned __value);
__device__ unsigned __cp_warp_min(unsigned __mask, unsigned __value);
__device__ unsigned __cp_warp_max(unsigned __mask, unsigned __value);
__device__ unsigned __cp_warp_and(unsigned __mask, unsigned __value);
__device__ unsigned __cp_warp_or(unsigned __mask, unsigned __value);
__device__ unsigned __cp_warp_xor(unsigned __mask, unsigned __value);
__device__ unsigned long __cp_warp_match(unsigned __mask, unsigned long __value);
__device__ unsigned __cp_warp_active();
}

__CP_INLINE unsigned __cp_lane() {
  const unsigned __row = __CP_READ_INDEX(tid, y) + __CP_READ_INDEX(ntid, y) * __CP_READ_INDEX(tid, z);
  return (__CP_READ_INDEX(tid, x) + __CP_READ_INDEX(ntid, x) * __row) % 32;
}

template <__cp_direction _Direction, class _Word>
__CP_INLINE _Word __cp_shuffle(unsigned __mask, _Word __word, unsigned __operand, int __width) {
  const unsigned __lane = __cp_source_lane<_Direction>(__cp_lane(), __operand, __width);
  if constexpr (sizeof __word == 4) return __cp_warp_shuffle(__mask, __word, __lane);
  return __cp_warp_wide_shuffle(__mask, __word, __lane);
}

__CP_INLINE unsigned __cp_ballot(unsigned __mask, bool __predicate) {
  return __cp_warp_or(__mask, unsigned(__predicate) << __cp_lane());
}
