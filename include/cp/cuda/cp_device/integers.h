// CUDA's integer functions. Each has exactly NVIDIA's overloads, so arguments convert as they do there.
#pragma once
#pragma clang system_header

#define __CP_MIN_MAX(prefix, R, A, B)                                        \
  __CP_ALSO_ON_HOST(R prefix##min(A x, B y) { return (R)x < (R)y ? x : y; }) \
  __CP_ALSO_ON_HOST(R prefix##max(A x, B y) { return (R)x > (R)y ? x : y; })
// nvcc gives host code min and max too. The absolute value of the least number is that number, so the
// negation is unsigned.
#define __CP_INTEGER(T)                               \
  __CP_MIN_MAX(, T, T, T);                            \
  __CP_MIN_MAX(, unsigned T, unsigned T, unsigned T); \
  __CP_MIN_MAX(, unsigned T, T, unsigned T);          \
  __CP_MIN_MAX(, unsigned T, unsigned T, T);          \
  __CP_INLINE T abs(T x) { return x < 0 ? -(unsigned T)x : x; }
__CP_INTEGER(int);
__CP_INTEGER(long);
__CP_INTEGER(long long);
__CP_MIN_MAX(u, unsigned, unsigned, unsigned);
__CP_MIN_MAX(ll, long long, long long, long long);
__CP_MIN_MAX(ull, unsigned long long, unsigned long long, unsigned long long);
__CP_INLINE long labs(long x) { return abs(x); }
__CP_INLINE long long llabs(long long x) { return abs(x); }

// Bits

__CP_INLINE int __popc(unsigned x) { return __builtin_popcount(x); }
__CP_INLINE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__CP_INLINE int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
__CP_INLINE int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
__CP_INLINE int __ffs(int x) { return __builtin_ffs(x); }
__CP_INLINE int __ffsll(long long x) { return __builtin_ffsll(x); }
__CP_INLINE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__CP_INLINE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }

__CP_INLINE unsigned long long __cp_join(unsigned __low, unsigned __high) {
  return (unsigned long long)__high << 32 | __low;
}
__CP_INLINE unsigned __cp_permute(unsigned x, unsigned y, unsigned __selector) {
  unsigned __result = 0;
  for (int __i = 0; __i < 4; ++__i)
    __result |= (__cp_join(x, y) >> 8 * (__selector >> 4 * __i & 7) & 0xff) << 8 * __i;
  return __result;
}
__CP_INLINE unsigned __byte_perm(unsigned x, unsigned y, unsigned __selector) {
  return __CP_NVIDIA_OR(__nvvm_prmt(x, y, __selector & 0x7777), __cp_permute(x, y, __selector));
}
__CP_INLINE unsigned __funnelshift_lc(unsigned __low, unsigned __high, unsigned __n) {
  return __cp_join(__low, __high) << min(__n, 32u) >> 32;
}
__CP_INLINE unsigned __funnelshift_rc(unsigned __low, unsigned __high, unsigned __n) {
  return __cp_join(__low, __high) >> min(__n, 32u);
}
__CP_INLINE unsigned __funnelshift_l(unsigned __low, unsigned __high, unsigned __n) {
  return __funnelshift_lc(__low, __high, __n & 31);
}
__CP_INLINE unsigned __funnelshift_r(unsigned __low, unsigned __high, unsigned __n) {
  return __funnelshift_rc(__low, __high, __n & 31);
}

// Products, averages and differences

__CP_INLINE int __mulhi(int x, int y) { return __CP_NVIDIA_OR(__nv_mulhi(x, y), (long long)x * y >> 32); }
__CP_INLINE unsigned __umulhi(unsigned x, unsigned y) {
  return __CP_NVIDIA_OR(__nv_umulhi(x, y), (unsigned long long)x * y >> 32);
}
// By halves, since not every target has integers of 128 bits.
__CP_INLINE unsigned long long __cp_high_product(unsigned long long x, unsigned long long y) {
  const unsigned long long __a = x >> 32, __b = unsigned(x), __c = y >> 32, __d = unsigned(y);
  const unsigned long long __middle = __a * __d + (__b * __d >> 32);
  return __a * __c + (__middle >> 32) + ((__b * __c + unsigned(__middle)) >> 32);
}
__CP_INLINE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return __CP_NVIDIA_OR(__nv_umul64hi(x, y), __cp_high_product(x, y));
}
__CP_INLINE long long __mul64hi(long long x, long long y) {
  return __CP_NVIDIA_OR(__nv_mul64hi(x, y), __cp_high_product(x, y) - (x < 0 ? y : 0) - (y < 0 ? x : 0));
}
__CP_INLINE int __mul24(int x, int y) {
  return __CP_NVIDIA_OR(__nv_mul24(x, y),
                        unsigned(int(unsigned(x) << 8) >> 8) * (int(unsigned(y) << 8) >> 8));
}
__CP_INLINE unsigned __umul24(unsigned x, unsigned y) {
  return __CP_NVIDIA_OR(__nv_umul24(x, y), (x & 0xffffff) * (y & 0xffffff));
}

#define __CP_PAIR(u, T)                                                               \
  __CP_INLINE T __##u##hadd(T x, T y) { return ((long long)x + y) >> 1; }             \
  __CP_INLINE T __##u##rhadd(T x, T y) { return ((long long)x + y + 1) >> 1; }        \
  __CP_INLINE unsigned __##u##sad(T x, T y, unsigned __sum) {                         \
    return __CP_NVIDIA_OR(__nv_##u##sad(x, y, __sum), __sum + max(x, y) - min(x, y)); \
  }
__CP_PAIR(, int);
__CP_PAIR(u, unsigned);

// Dot products of packed bytes and halves. The sums are unsigned, since they wrap.

#define __CP_DOT_PRODUCT(name, T, Left, Bytes, products)                                              \
  __CP_INLINE T __##name(Left __a, Bytes __b, T __sum) {                                              \
    return __CP_NVIDIA_OR(__cp_##name(__builtin_bit_cast(T, __a), __builtin_bit_cast(T, __b), __sum), \
                          unsigned(__sum) + products);                                                \
  }                                                                                                   \
  __CP_INLINE T __##name(T __a, T __b, T __sum) {                                                     \
    return __##name(__builtin_bit_cast(Left, __a), __builtin_bit_cast(Bytes, __b), __sum);            \
  }
#define __CP_DOT_PRODUCTS(T, Halves, Bytes)                                                              \
  __CP_DOT_PRODUCT(dp4a, T, Bytes, Bytes, __a.x* __b.x + __a.y * __b.y + __a.z * __b.z + __a.w * __b.w); \
  __CP_DOT_PRODUCT(dp2a_lo, T, Halves, Bytes, __a.x* __b.x + __a.y * __b.y);                             \
  __CP_DOT_PRODUCT(dp2a_hi, T, Halves, Bytes, __a.x* __b.z + __a.y * __b.w);
__CP_DOT_PRODUCTS(int, short2, char4);
__CP_DOT_PRODUCTS(unsigned, ushort2, uchar4);
