// CUDA's integer functions. Each has exactly NVIDIA's overloads, so arguments convert as they do there.
#pragma clang system_header

#define __CP_MIN_MAX(prefix, R, A, B)                                 \
  __CP_INLINE R prefix##min(A x, B y) { return (R)x < (R)y ? x : y; } \
  __CP_INLINE R prefix##max(A x, B y) { return (R)x > (R)y ? x : y; }
// The absolute value of the least number is that number, so the negation is unsigned.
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

// Where a constant amount is out of range, libcp's build turns `x << n` into `x << __cp_amount() + n`.

struct __cp_amount {
  unsigned bits = 0;
  constexpr __cp_amount operator+(unsigned more) const { return {bits + more}; }
  constexpr __cp_amount operator-(unsigned less) const { return {bits - less}; }
};
template <class _T>
constexpr auto operator<<(_T x, __cp_amount n) {
  return n.bits < 8 * sizeof(+x) ? x << n.bits : 0;
}
template <class _T>
constexpr auto operator>>(_T x, __cp_amount n) {
  return n.bits < 8 * sizeof(+x) ? x >> n.bits : x >> (8 * sizeof(+x) - 1) >> 1;
}

// Bits

__CP_INLINE int __popc(unsigned x) { return __builtin_popcount(x); }
__CP_INLINE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__CP_INLINE int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
__CP_INLINE int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
__CP_INLINE int __ffs(int x) { return __builtin_ffs(x); }
__CP_INLINE int __ffsll(long long x) { return __builtin_ffsll(x); }
__CP_INLINE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__CP_INLINE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }

__CP_INLINE unsigned long long __cp_join(unsigned low, unsigned high) {
  return (unsigned long long)high << 32 | low;
}
__CP_INLINE unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (__cp_join(x, y) >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}
__CP_INLINE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned n) {
  return __cp_join(low, high) << min(n, 32u) >> 32;
}
__CP_INLINE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned n) {
  return __cp_join(low, high) >> min(n, 32u);
}
__CP_INLINE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned n) {
  return __funnelshift_lc(low, high, n & 31);
}
__CP_INLINE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned n) {
  return __funnelshift_rc(low, high, n & 31);
}

// Products, averages and differences

__CP_INLINE int __mulhi(int x, int y) { return (long long)x * y >> 32; }
__CP_INLINE unsigned __umulhi(unsigned x, unsigned y) { return (unsigned long long)x * y >> 32; }
__CP_INLINE long long __mul64hi(long long x, long long y) { return (__int128)x * y >> 64; }
__CP_INLINE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return (unsigned __int128)x * y >> 64;
}
__CP_INLINE int __mul24(int x, int y) {
  return unsigned(int(unsigned(x) << 8) >> 8) * (int(unsigned(y) << 8) >> 8);
}
__CP_INLINE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }

#define __CP_PAIR(u, T)                                                        \
  __CP_INLINE T __##u##hadd(T x, T y) { return ((long long)x + y) >> 1; }      \
  __CP_INLINE T __##u##rhadd(T x, T y) { return ((long long)x + y + 1) >> 1; } \
  __CP_INLINE unsigned __##u##sad(T x, T y, unsigned sum) { return sum + max(x, y) - min(x, y); }
__CP_PAIR(, int);
__CP_PAIR(u, unsigned);

// Dot products of packed bytes and halves. The sums are unsigned, since they wrap.

#define __CP_DP2A(name, T, Halves, Bytes, first, second)                                                  \
  __CP_INLINE T name(Halves a, Bytes b, T sum) { return unsigned(sum) + a.x * b.first + a.y * b.second; } \
  __CP_INLINE T name(T a, T b, T sum) {                                                                   \
    return name(__builtin_bit_cast(Halves, a), __builtin_bit_cast(Bytes, b), sum);                        \
  }
#define __CP_DOT_PRODUCTS(T, Halves, Bytes)                                         \
  __CP_INLINE T __dp4a(Bytes a, Bytes b, T sum) {                                   \
    return unsigned(sum) + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;           \
  }                                                                                 \
  __CP_INLINE T __dp4a(T a, T b, T sum) {                                           \
    return __dp4a(__builtin_bit_cast(Bytes, a), __builtin_bit_cast(Bytes, b), sum); \
  }                                                                                 \
  __CP_DP2A(__dp2a_lo, T, Halves, Bytes, x, y);                                     \
  __CP_DP2A(__dp2a_hi, T, Halves, Bytes, z, w);
__CP_DOT_PRODUCTS(int, short2, char4);
__CP_DOT_PRODUCTS(unsigned, ushort2, uchar4);
