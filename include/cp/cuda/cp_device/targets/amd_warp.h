// Warps on AMD's GPUs. A wavefront of 64 threads holds two warps, and each sees only its own half.
//
// A wavefront's lanes run in step, so the lanes that meet in a call are those that are in it together. No
// lane waits for one that is in another branch.
#pragma once
#pragma clang system_header

// The thread's place in its wavefront, which has 64 lanes on gfx9 and 32 on later chips.
__CP_INLINE unsigned __cp_wavefront_lane() {
  const unsigned __low = __builtin_amdgcn_mbcnt_lo(~0u, 0);
#if __CP_GFX__ == 9
  return __builtin_amdgcn_mbcnt_hi(~0u, __low);
#else
  return __low;
#endif
}
__CP_INLINE unsigned __cp_lane() { return __cp_wavefront_lane() % 32; }

__CP_INLINE unsigned __cp_ballot(unsigned __mask, bool __predicate) {
#if __CP_GFX__ == 9
  return __mask & __builtin_amdgcn_ballot_w64(__predicate) >> (__cp_wavefront_lane() & 32);
#else
  return __mask & __builtin_amdgcn_ballot_w32(__predicate);
#endif
}
__CP_INLINE unsigned __cp_warp_active() { return __cp_ballot(~0u, true); }

// The hardware keeps a wavefront's accesses in order. These make the compiler keep them so too.
__CP_INLINE void __cp_warp_sync(unsigned) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

// The word that `lane` of the caller's warp passes.
__CP_INLINE unsigned __cp_word_of(unsigned __lane, unsigned __word) {
  return __builtin_amdgcn_ds_bpermute(4 * (__cp_wavefront_lane() & 32 | __lane), __word);
}
__CP_INLINE unsigned long __cp_word_of(unsigned __lane, unsigned long __word) {
  const unsigned __low = __cp_word_of(__lane, unsigned(__word));
  return (unsigned long)__cp_word_of(__lane, unsigned(__word >> 32)) << 32 | __low;
}

template <__cp_direction _Direction, class _Word>
__CP_INLINE _Word __cp_shuffle(unsigned, _Word __word, unsigned __operand, int __width) {
#ifdef __CP_LANGUAGE_HIP__
  // Where the optimiser can tell that a program counts on 64 lanes, libcp's build finds this line and stops.
  const bool __too_far = __width > 32 || (__operand >= 32 && __operand < 64);
  if (__builtin_constant_p(__too_far) && __too_far)
    asm volatile(
        "; libcp refuses: a shuffle over more than 32 lanes, but warps have 32 threads on every target; use "
        "warpSize");
#endif
  return __cp_word_of(__cp_source_lane<_Direction>(__cp_lane(), __operand, __width), __word);
}

// A whole warp combines its values in five steps. Otherwise each lane reads the others in turn.
#define __CP_COMBINE(name, combined)                                                      \
  __CP_INLINE unsigned __cp_warp_##name(unsigned __mask, unsigned __value) {              \
    const unsigned __members = __cp_ballot(__mask, true);                                 \
    unsigned __a = __value;                                                               \
    if (__members == ~0u) {                                                               \
      for (unsigned __step = 16; __step != 0; __step /= 2) {                              \
        const unsigned __b = __cp_word_of(__cp_lane() ^ __step, __a);                     \
        __a = combined;                                                                   \
      }                                                                                   \
      return __a;                                                                         \
    }                                                                                     \
    for (unsigned __rest = __members; __rest != 0; __rest &= __rest - 1) {                \
      const unsigned __lane = __builtin_ctz(__rest), __b = __cp_word_of(__lane, __value); \
      if (__lane != __cp_lane()) __a = combined;                                          \
    }                                                                                     \
    return __a;                                                                           \
  }
__CP_COMBINE(add, __a + __b);
__CP_COMBINE(min, __a < __b ? __a : __b);
__CP_COMBINE(max, __a > __b ? __a : __b);
__CP_COMBINE(and, (__a & __b));
__CP_COMBINE(or, __a | __b);
__CP_COMBINE(xor, __a ^ __b);

// Each round finds the lanes that have the value of the first lane that is left.
__CP_INLINE unsigned __cp_warp_match(unsigned __mask, unsigned long __value) {
  unsigned __own = 0;
  for (unsigned __rest = __cp_ballot(__mask, true); __rest != 0;) {
    const bool __equal = __cp_word_of(__builtin_ctz(__rest), __value) == __value;
    const unsigned __group = __cp_ballot(__rest, __equal);
    if (__equal) __own = __group;
    __rest &= ~__group;
  }
  return __own;
}
