// CUDA's mathematical and integer functions, on the compiler's built-ins and the C library.
#pragma clang system_header

#define __CP_UNARY_AS(R32, R64, name, name32)                       \
  __CP_INLINE R32 name32(float x) { return __builtin_##name32(x); } \
  __CP_INLINE R32 name(float x) { return __builtin_##name32(x); }   \
  __CP_INLINE R64 name(double x) { return __builtin_##name(x); }
#define __CP_UNARY(name)                       \
  __CP_UNARY_AS(float, double, name, name##f); \
  __CP_INLINE double name(int x) { return __builtin_##name(x); }
#define __CP_BINARY(name)                                                           \
  __CP_INLINE float name##f(float x, float y) { return __builtin_##name##f(x, y); } \
  __CP_INLINE float name(float x, float y) { return __builtin_##name##f(x, y); }    \
  __CP_INLINE double name(double x, double y) { return __builtin_##name(x, y); }    \
  __CP_INLINE double name(double x, float y) { return __builtin_##name(x, y); }     \
  __CP_INLINE double name(float x, double y) { return __builtin_##name(x, y); }

__CP_UNARY(sqrt);
__CP_UNARY(cbrt);
__CP_UNARY(fabs);
__CP_UNARY(floor);
__CP_UNARY(ceil);
__CP_UNARY(trunc);
__CP_UNARY(round);
__CP_UNARY(rint);
__CP_UNARY(nearbyint);
__CP_UNARY(exp);
__CP_UNARY(exp2);
__CP_UNARY(exp10);
__CP_UNARY(expm1);
__CP_UNARY(log);
__CP_UNARY(log2);
__CP_UNARY(log10);
__CP_UNARY(log1p);
__CP_UNARY(logb);
__CP_UNARY(sin);
__CP_UNARY(cos);
__CP_UNARY(tan);
__CP_UNARY(asin);
__CP_UNARY(acos);
__CP_UNARY(atan);
__CP_UNARY(sinh);
__CP_UNARY(cosh);
__CP_UNARY(tanh);
__CP_UNARY(asinh);
__CP_UNARY(acosh);
__CP_UNARY(atanh);
__CP_UNARY(erf);
__CP_UNARY(erfc);
__CP_UNARY(lgamma);
__CP_UNARY(tgamma);
__CP_UNARY_AS(long, long, lrint, lrintf);
__CP_UNARY_AS(long, long, lround, lroundf);
__CP_UNARY_AS(long long, long long, llrint, llrintf);
__CP_UNARY_AS(long long, long long, llround, llroundf);
__CP_UNARY_AS(int, int, ilogb, ilogbf);
__CP_BINARY(pow);
__CP_BINARY(fmin);
__CP_BINARY(fmax);
__CP_BINARY(fmod);
__CP_BINARY(remainder);
__CP_BINARY(atan2);
__CP_BINARY(hypot);
__CP_BINARY(copysign);
__CP_BINARY(fdim);
__CP_BINARY(nextafter);
#define __CP_REAL(T, f)                                                        \
  __CP_INLINE T fma##f(T x, T y, T z) { return __builtin_fma##f(x, y, z); }    \
  __CP_INLINE T rsqrt##f(T x) { return 1 / __builtin_sqrt##f(x); }             \
  __CP_INLINE T ldexp##f(T x, int n) { return __builtin_ldexp##f(x, n); }      \
  __CP_INLINE T scalbn##f(T x, int n) { return __builtin_ldexp##f(x, n); }     \
  __CP_INLINE T frexp##f(T x, int* n) { return __builtin_frexp##f(x, n); }     \
  __CP_INLINE T modf##f(T x, T* whole) { return __builtin_modf##f(x, whole); } \
  __CP_INLINE void sincos##f(T x, T* s, T* c) { *s = sin(x), *c = cos(x); }    \
  __CP_INLINE T pow(T x, int n) { return __builtin_pow##f(x, n); }             \
  __CP_INLINE T abs(T x) { return __builtin_fabs##f(x); }                      \
  __CP_INLINE T min(T x, T y) { return __builtin_fmin##f(x, y); }              \
  __CP_INLINE T max(T x, T y) { return __builtin_fmax##f(x, y); }              \
  __CP_INLINE bool isnan(T x) { return __builtin_isnan(x); }                   \
  __CP_INLINE bool isinf(T x) { return __builtin_isinf(x); }                   \
  __CP_INLINE bool isfinite(T x) { return __builtin_isfinite(x); }             \
  __CP_INLINE bool signbit(T x) { return __builtin_signbit(x); }
__CP_REAL(float, f);
__CP_REAL(double, );
__CP_INLINE
float fma(float x, float y, float z) { return fmaf(x, y, z); }
__CP_INLINE float rsqrt(float x) { return rsqrtf(x); }

#define __CP_MIN_MAX(R, A, B)                                 \
  __CP_INLINE R min(A x, B y) { return (R)x < (R)y ? x : y; } \
  __CP_INLINE R max(A x, B y) { return (R)x > (R)y ? x : y; }
#define __CP_INTEGER(T)                             \
  __CP_MIN_MAX(T, T, T);                            \
  __CP_MIN_MAX(unsigned T, unsigned T, unsigned T); \
  __CP_MIN_MAX(unsigned T, T, unsigned T);          \
  __CP_MIN_MAX(unsigned T, unsigned T, T);          \
  __CP_INLINE T abs(T x) { return x < 0 ? -x : x; }
__CP_INTEGER(int);
__CP_INTEGER(long);
__CP_INTEGER(long long);
__CP_INLINE double min(float x, double y) { return fmin(x, y); }
__CP_INLINE double min(double x, float y) { return fmin(x, y); }
__CP_INLINE double max(float x, double y) { return fmax(x, y); }
__CP_INLINE double max(double x, float y) { return fmax(x, y); }
__CP_INLINE long labs(long x) { return abs(x); }
__CP_INLINE long long llabs(long long x) { return abs(x); }

// The GPU's approximate functions are the exact ones here.
__CP_INLINE float __expf(float x) { return expf(x); }
__CP_INLINE float __exp10f(float x) { return exp10f(x); }
__CP_INLINE float __logf(float x) { return logf(x); }
__CP_INLINE float __log2f(float x) { return log2f(x); }
__CP_INLINE float __log10f(float x) { return log10f(x); }
__CP_INLINE float __sinf(float x) { return sinf(x); }
__CP_INLINE float __cosf(float x) { return cosf(x); }
__CP_INLINE float __tanf(float x) { return tanf(x); }
__CP_INLINE float __powf(float x, float y) { return powf(x, y); }
__CP_INLINE void __sincosf(float x, float* s, float* c) { sincosf(x, s, c); }
__CP_INLINE float __fdividef(float x, float y) { return x / y; }
__CP_INLINE float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }

#define __CP_ROUNDED(T, p)                                \
  __CP_INLINE T __##p##add_rn(T x, T y) { return x + y; } \
  __CP_INLINE T __##p##sub_rn(T x, T y) { return x - y; } \
  __CP_INLINE T __##p##mul_rn(T x, T y) { return x * y; } \
  __CP_INLINE T __##p##div_rn(T x, T y) { return x / y; } \
  __CP_INLINE T __##p##rcp_rn(T x) { return 1 / x; }      \
  __CP_INLINE T __##p##sqrt_rn(T x) { return sqrt(x); }
__CP_ROUNDED(float, f);
__CP_ROUNDED(double, d);
__CP_INLINE float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
__CP_INLINE double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
__CP_INLINE float __int2float_rn(int x) { return x; }
__CP_INLINE float __uint2float_rn(unsigned x) { return x; }
__CP_INLINE int __float2int_rz(float x) {
  return x != x ? 0 : x >= 0x1p31f ? __INT_MAX__ : int(fmaxf(x, -0x1p31f));
}
__CP_INLINE int __float2int_rn(float x) { return __float2int_rz(rintf(x)); }
__CP_INLINE int __float2int_rd(float x) { return __float2int_rz(floorf(x)); }
__CP_INLINE int __float2int_ru(float x) { return __float2int_rz(ceilf(x)); }

__CP_INLINE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
__CP_INLINE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
__CP_INLINE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
__CP_INLINE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
__CP_INLINE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
__CP_INLINE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }

__CP_INLINE int __popc(unsigned x) { return __builtin_popcount(x); }
__CP_INLINE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__CP_INLINE int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
__CP_INLINE int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
__CP_INLINE int __ffs(int x) { return __builtin_ffs(x); }
__CP_INLINE int __ffsll(long long x) { return __builtin_ffsll(x); }
__CP_INLINE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__CP_INLINE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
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
__CP_INLINE int __dp4a(int x, int y, int sum) {
  for (int i = 0; i < 32; i += 8) sum = unsigned(sum) + (signed char)(x >> i) * (signed char)(y >> i);
  return sum;
}
