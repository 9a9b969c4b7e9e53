// Warp functions. A warp is 32 threads on every target, and lanes that have finished take no part.
#pragma once
#pragma clang system_header

__CP_INLINE void __syncwarp(unsigned __mask = ~0u) { __cp_warp_sync(__mask); }
__CP_INLINE unsigned __activemask() { return __cp_warp_active(); }

// Shuffles

// A target shuffles words of 32 and 64 bits. This cuts a value of any type into those.
template <__cp_direction _Direction, class _T>
__CP_INLINE _T __cp_shuffle_value(unsigned __mask, _T __value, unsigned __operand, int __width) {
  if constexpr (sizeof(_T) <= 4) {
    unsigned __word = 0;
    __builtin_memcpy(&__word, &__value, sizeof __value);
    __word = __cp_shuffle<_Direction>(__mask, __word, __operand, __width);
    __builtin_memcpy(&__value, &__word, sizeof __value);
  } else {
    unsigned long __words[(sizeof(_T) + 7) / 8] = {};
    __builtin_memcpy(__words, &__value, sizeof __value);
    for (unsigned long& __word : __words)
      __word = __cp_shuffle<_Direction>(__mask, __word, __operand, __width);
    __builtin_memcpy(&__value, __words, sizeof __value);
  }
#if defined(__CP_LANGUAGE_HIP__) && defined(__CP_DEVICE_PASS__)
  // A program that counts on AMD's 64 lanes would otherwise compute something else, unseen. This comes last,
  // so that AMD's shuffle can refuse such a program when it is built.
  if (__width > 32 || (_Direction != __cp_indexed && __operand >= 32))
    __cp_fault("assertion failed: a shuffle stays within warpSize, which is 32", "", 0);
#endif
  return __value;
}

// The form with no mask is HIP's, and CUDA's before sm_70. Programs overload it for their own types.
#define __CP_SHUFFLE(name, direction)                                                             \
  template <class _T>                                                                             \
  __CP_INLINE _T name##_sync(unsigned __mask, _T __value, unsigned __operand, int __width = 32) { \
    return __cp_shuffle_value<direction>(__mask, __value, __operand, __width);                    \
  }                                                                                               \
  template <class _T>                                                                             \
  __CP_INLINE typename __cp_if<__is_scalar(_T), _T>::__type name(_T __value, unsigned __operand,  \
                                                                 int __width = 32) {              \
    return name##_sync(__activemask(), __value, __operand, __width);                              \
  }
__CP_SHUFFLE(__shfl, __cp_indexed);
__CP_SHUFFLE(__shfl_up, __cp_up);
__CP_SHUFFLE(__shfl_down, __cp_down);
__CP_SHUFFLE(__shfl_xor, __cp_butterfly);

// Reductions, votes and matches

// Signed numbers compare like unsigned ones once `flip` has inverted their sign bits.
#define __CP_REDUCE(name, T, flip)                                   \
  __CP_INLINE T __reduce_##name##_sync(unsigned __mask, T __value) { \
    return __cp_warp_##name(__mask, __value ^ flip) ^ flip;          \
  }
__CP_REDUCE(add, unsigned, 0);
__CP_REDUCE(min, unsigned, 0);
__CP_REDUCE(max, unsigned, 0);
__CP_REDUCE(and, unsigned, 0);
__CP_REDUCE(or, unsigned, 0);
__CP_REDUCE(xor, unsigned, 0);
__CP_REDUCE(add, int, 0);
__CP_REDUCE(min, int, 0x80000000);
__CP_REDUCE(max, int, 0x80000000);

__CP_INLINE unsigned __ballot_sync(unsigned __mask, int __predicate) {
  return __cp_ballot(__mask, __predicate != 0);
}
__CP_INLINE int __any_sync(unsigned __mask, int __predicate) {
  return __CP_NVIDIA_OR(__nvvm_vote_any_sync(__mask, __predicate),
                        __cp_ballot(__mask, __predicate != 0) != 0);
}
__CP_INLINE int __all_sync(unsigned __mask, int __predicate) {
  return __CP_NVIDIA_OR(__nvvm_vote_all_sync(__mask, __predicate),
                        __cp_ballot(__mask, __predicate == 0) == 0);
}
__CP_INLINE int __uni_sync(unsigned __mask, int __predicate) {
  return __CP_NVIDIA_OR(__nvvm_vote_uni_sync(__mask, __predicate),
                        __cp_warp_or(__mask, __predicate != 0 ? 1 : 2) != 3);
}

__CP_WEAK __CP_INLINE int __any(int __predicate) { return __any_sync(__activemask(), __predicate); }
__CP_WEAK __CP_INLINE int __all(int __predicate) { return __all_sync(__activemask(), __predicate); }
#ifdef __CP_LANGUAGE_HIP__
__CP_WEAK __CP_INLINE unsigned long long __ballot(int __predicate) {
  return __ballot_sync(__activemask(), __predicate);
}
__CP_WEAK __CP_INLINE unsigned __lane_id() { return __cp_lane(); }
#else
__CP_WEAK __CP_INLINE unsigned __ballot(int __predicate) {
  return __ballot_sync(__activemask(), __predicate);
}
#endif

template <class _T>
__CP_INLINE unsigned __match_any_sync(unsigned __mask, _T __value) {
  static_assert(sizeof __value <= 8, "a match compares at most 8 bytes");
  unsigned long __word = 0;
  __builtin_memcpy(&__word, &__value, sizeof __value);
  return __CP_NVIDIA_OR(
      sizeof __value <= 4 ? __nvvm_match_any_sync_i32(__mask, __word) : __cp_warp_match(__mask, __word),
      __cp_warp_match(__mask, __word));
}

template <class _T>
__CP_INLINE unsigned __match_all_sync(unsigned __mask, _T __value, int* __predicate) {
  *__predicate = __match_any_sync(__mask, __value) == __ballot_sync(__mask, 1);
  return *__predicate ? __mask : 0;
}
