// Warps on NVIDIA's GPUs.
#pragma once
#pragma clang system_header

__CP_INLINE unsigned __cp_lane() { return __nvvm_read_ptx_sreg_laneid(); }
__CP_INLINE void __cp_warp_sync(unsigned __mask) { __nvvm_bar_warp_sync(__mask); }
__CP_INLINE unsigned __cp_ballot(unsigned __mask, bool __predicate) {
  return __nvvm_vote_ballot_sync(__mask, __predicate);
}
__CP_INLINE unsigned __cp_warp_match(unsigned __mask, unsigned long __value) {
  return __nvvm_match_any_sync_i64(__mask, __value);
}
__CP_INLINE unsigned __cp_warp_active() {
  unsigned __mask;
  asm volatile("activemask.b32 %0;" : "=r"(__mask));
  return __mask;
}

template <__cp_direction _Direction>
__CP_INLINE unsigned __cp_shuffle(unsigned __mask, unsigned __word, unsigned __operand, int __width) {
  // The bits that number a segment of `width` lanes, and below them the lane at which a segment ends.
  const int __segments = (32 - __width) << 8;
  if constexpr (_Direction == __cp_up) return __nvvm_shfl_sync_up_i32(__mask, __word, __operand, __segments);
  if constexpr (_Direction == __cp_down)
    return __nvvm_shfl_sync_down_i32(__mask, __word, __operand, __segments | 31);
  if constexpr (_Direction == __cp_butterfly)
    return __nvvm_shfl_sync_bfly_i32(__mask, __word, __operand, __segments | 31);
  return __nvvm_shfl_sync_idx_i32(__mask, __word, __operand, __segments | 31);
}

template <__cp_direction _Direction>
__CP_INLINE unsigned long __cp_shuffle(unsigned __mask, unsigned long __word, unsigned __operand,
                                       int __width) {
  const unsigned __low = __cp_shuffle<_Direction>(__mask, unsigned(__word), __operand, __width);
  return (unsigned long)__cp_shuffle<_Direction>(__mask, unsigned(__word >> 32), __operand, __width) << 32 |
         __low;
}

#if __CUDA_ARCH__ >= 800
#define __CP_COMBINE(name, builtin, combined)                                \
  __CP_INLINE unsigned __cp_warp_##name(unsigned __mask, unsigned __value) { \
    return __nvvm_redux_sync_##builtin(__value, __mask);                     \
  }
#else  // Each lane reads all the others in turn.
#define __CP_COMBINE(name, builtin, combined)                                              \
  __CP_INLINE unsigned __cp_warp_##name(unsigned __mask, unsigned __value) {               \
    unsigned __a = __value;                                                                \
    for (unsigned __rest = __cp_ballot(__mask, true); __rest != 0; __rest &= __rest - 1) { \
      const unsigned __lane = __builtin_ctz(__rest),                                       \
                     __b = __cp_shuffle<__cp_indexed>(__mask, __value, __lane, 32);        \
      if (__lane != __cp_lane()) __a = combined;                                           \
    }                                                                                      \
    return __a;                                                                            \
  }
#endif
__CP_COMBINE(add, add, __a + __b);
__CP_COMBINE(min, umin, __a < __b ? __a : __b);
__CP_COMBINE(max, umax, __a > __b ? __a : __b);
__CP_COMBINE(and, and, (__a & __b));
__CP_COMBINE(or, or, __a | __b);
__CP_COMBINE(xor, xor, __a ^ __b);
