// Warps: groups of 32 threads that exchange values. The functions declared first are defined nowhere: the
// adapter turns each call into a pause, during which it computes the result for the lanes that met.
#pragma clang system_header

enum : int { warpSize = 32 };

extern "C" {
__device__ void __cp_warp_sync(unsigned mask);
__device__ unsigned __cp_warp_shuffle(unsigned mask, unsigned value, unsigned lane);
__device__ unsigned long __cp_warp_wide_shuffle(unsigned mask, unsigned long value, unsigned lane);
__device__ unsigned __cp_warp_add(unsigned mask, unsigned value);
__device__ unsigned __cp_warp_min(unsigned mask, unsigned value);
__device__ unsigned __cp_warp_max(unsigned mask, unsigned value);
__device__ unsigned __cp_warp_and(unsigned mask, unsigned value);
__device__ unsigned __cp_warp_or(unsigned mask, unsigned value);
__device__ unsigned __cp_warp_xor(unsigned mask, unsigned value);
__device__ unsigned long __cp_warp_match(unsigned mask, unsigned long value);
__device__ unsigned __cp_warp_active();
}

__CP_INLINE unsigned __cp_lane() {
  return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32;
}

__CP_INLINE void __syncwarp(unsigned mask = ~0u) { __cp_warp_sync(mask); }
__CP_INLINE unsigned __activemask() { return __cp_warp_active(); }

// Shuffles

template <class T>
__CP_INLINE T __cp_from_lane(unsigned mask, T value, unsigned lane) {
  if constexpr (sizeof(T) <= 4) {
    unsigned word = 0;
    __builtin_memcpy(&word, &value, sizeof value);
    word = __cp_warp_shuffle(mask, word, lane);
    __builtin_memcpy(&value, &word, sizeof value);
  } else {
    unsigned long words[(sizeof(T) + 7) / 8] = {};
    __builtin_memcpy(words, &value, sizeof value);
    for (unsigned long& word : words) word = __cp_warp_wide_shuffle(mask, word, lane);
    __builtin_memcpy(&value, words, sizeof value);
  }
  return value;
}

// As on the GPU, only the low five bits of a lane, a distance or a pattern count.
template <class T>
__CP_INLINE T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
  return __cp_from_lane(mask, value, (__cp_lane() & -width) + (source & (width - 1)));
}

template <class T>
__CP_INLINE T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  const unsigned lane = __cp_lane();
  return __cp_from_lane(mask, value, (lane & (width - 1)) >= delta % 32 ? lane - delta % 32 : lane);
}

template <class T>
__CP_INLINE T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  const unsigned lane = __cp_lane();
  return __cp_from_lane(mask, value, (lane & (width - 1)) + delta % 32 < width ? lane + delta % 32 : lane);
}

template <class T>
__CP_INLINE T __shfl_xor_sync(unsigned mask, T value, int bits, int width = 32) {
  const unsigned lane = __cp_lane(), other = lane ^ (bits & 31);
  return __cp_from_lane(mask, value, other <= (lane | (width - 1)) ? other : lane);
}

// Reductions, votes and matches. Lanes that have finished take no part.

// Signed numbers compare like unsigned ones once `flip` has inverted their sign bits.
#define __CP_REDUCE(name, T, flip)                               \
  __CP_INLINE T __reduce_##name##_sync(unsigned mask, T value) { \
    return __cp_warp_##name(mask, value ^ flip) ^ flip;          \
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

__CP_INLINE unsigned __ballot_sync(unsigned mask, int predicate) {
  return __cp_warp_or(mask, unsigned(predicate != 0) << __cp_lane());
}
__CP_INLINE int __any_sync(unsigned mask, int predicate) { return __cp_warp_max(mask, predicate != 0); }
__CP_INLINE int __all_sync(unsigned mask, int predicate) { return __cp_warp_min(mask, predicate != 0); }
__CP_INLINE int __uni_sync(unsigned mask, int predicate) {
  return __cp_warp_or(mask, predicate != 0 ? 1 : 2) != 3;
}

template <class T>
__CP_INLINE unsigned __match_any_sync(unsigned mask, T value) {
  static_assert(sizeof value <= 8, "a match compares at most 8 bytes");
  unsigned long word = 0;
  __builtin_memcpy(&word, &value, sizeof value);
  return __cp_warp_match(mask, word);
}

template <class T>
__CP_INLINE unsigned __match_all_sync(unsigned mask, T value, int* predicate) {
  *predicate = __match_any_sync(mask, value) == __ballot_sync(mask, 1);
  return *predicate ? mask : 0;
}
