// Arithmetic and conversions that round towards zero (_rz), down (_rd) or up (_ru).
//
// Each rounds to nearest, finds out on which side of that the exact result lies, and moves by one step if it
// must.
#pragma once
#pragma clang system_header

enum __cp_rounding { __cp_rz, __cp_rd, __cp_ru };

// `error` has the sign of the exact result minus `nearest`. It is zero or NaN if `nearest` is exact.
template <__cp_rounding _Mode, class _T>
__CP_INLINE _T __cp_directed(_T __nearest, double __error) {
  const _T __infinity = __builtin_inf();
  const bool __down = _Mode == __cp_rd || (_Mode == __cp_rz && !signbit(__nearest));
  return (__down ? __error < 0 : __error > 0) ? nextafter(__nearest, __down ? -__infinity : __infinity)
                                              : __nearest;
}

// What rounding took from the sum of two finite numbers.
template <class _T>
__CP_INLINE _T __cp_sum_error(_T x, _T y) {
  __CP_UNFUSED
  return fabs(x) >= fabs(y) ? y - (x + y - x) : x - (x + y - y);
}

template <__cp_rounding _Mode, class _T>
__CP_INLINE _T __cp_directed_add(_T x, _T y) {
  __CP_UNFUSED
  // An exact zero is -0 when rounding down, unless both terms are +0.
  return __cp_directed<_Mode>(_Mode == __cp_rd ? -(-x - y) : x + y, __cp_sum_error(x, y));
}

// The exponents are taken out first, so that the error does not underflow.
template <__cp_rounding _Mode, class _T>
__CP_INLINE _T __cp_directed_mul(_T x, _T y) {
  int __m, __n;
  const _T __a = frexp(x, &__m), __b = frexp(y, &__n), __nearest = x * y;
  return __cp_directed<_Mode>(__nearest, fma(__a, __b, -ldexp(__nearest, -__m - __n)));
}

template <__cp_rounding _Mode, class _T>
__CP_INLINE _T __cp_directed_div(_T x, _T y) {
  int __m, __n;
  const _T __a = frexp(x, &__m), __b = frexp(y, &__n), __nearest = x / y;
  return __cp_directed<_Mode>(__nearest, fma(-ldexp(__nearest, __n - __m), __b, __a) * __b);
}

template <__cp_rounding _Mode, class _T>
__CP_INLINE _T __cp_directed_sqrt(_T x) {
  const _T __nearest = sqrt(x), __scale = x < 1 ? 0x1p60 : 1, __root = __nearest * __scale;
  return __cp_directed<_Mode>(__nearest, fma(-__root, __root, x * __scale * __scale));
}

// The product is exact in double. So is the error of the sum, which decides where the sum is itself a float.
template <__cp_rounding _Mode>
__CP_INLINE float __cp_directed_fma(float x, float y, float z) {
  __CP_UNFUSED
  const double __product = double(x) * y, __sum = _Mode == __cp_rd ? -(-__product - z) : __product + z;
  const float __nearest = __sum;
  return __cp_directed<_Mode>(__nearest,
                              __sum == __nearest ? __cp_sum_error<double>(__product, z) : __sum - __nearest);
}

template <__cp_rounding _Mode, class _T, class _Integer>
__CP_INLINE _T __cp_directed_from(_Integer x) {
  const _T __nearest = x;
  if (__nearest >= (_Integer(-1) < 0 ? 0x1p63 : 0x1p64)) return __cp_directed<_Mode>(__nearest, -1);
  return __cp_directed<_Mode>(__nearest, int(x > _Integer(__nearest)) - int(x < _Integer(__nearest)));
}

#define __CP_DIRECTED_ARITHMETIC(T, p, mode)                                               \
  __CP_INLINE T __##p##add##mode(T x, T y) {                                               \
    return __CP_NVIDIA_OR(__nv_##p##add##mode(x, y), __cp_directed_add<__cp##mode>(x, y)); \
  }                                                                                        \
  __CP_INLINE T __##p##sub##mode(T x, T y) { return __##p##add##mode(x, -y); }             \
  __CP_INLINE T __##p##mul##mode(T x, T y) {                                               \
    return __CP_NVIDIA_OR(__nv_##p##mul##mode(x, y), __cp_directed_mul<__cp##mode>(x, y)); \
  }                                                                                        \
  __CP_INLINE T __##p##div##mode(T x, T y) {                                               \
    return __CP_NVIDIA_OR(__nv_##p##div##mode(x, y), __cp_directed_div<__cp##mode>(x, y)); \
  }                                                                                        \
  __CP_INLINE T __##p##rcp##mode(T x) {                                                    \
    return __CP_NVIDIA_OR(__nv_##p##rcp##mode(x), __cp_directed_div<__cp##mode>(T(1), x)); \
  }                                                                                        \
  __CP_INLINE T __##p##sqrt##mode(T x) {                                                   \
    return __CP_NVIDIA_OR(__nv_##p##sqrt##mode(x), __cp_directed_sqrt<__cp##mode>(x));     \
  }
#define __CP_DIRECTED_FROM(name, Integer, Wide, T, mode)                                           \
  __CP_INLINE T __##name##2##T##mode(Integer x) {                                                  \
    return __CP_NVIDIA_OR(__nv_##name##2##T##mode(x), __cp_directed_from<__cp##mode, T, Wide>(x)); \
  }
#define __CP_DIRECTED(mode)                                                                               \
  __CP_DIRECTED_ARITHMETIC(float, f, mode)                                                                \
  __CP_DIRECTED_ARITHMETIC(double, d, mode)                                                               \
  __CP_DIRECTED_FROM(int, int, long long, float, mode)                                                    \
  __CP_DIRECTED_FROM(uint, unsigned, long long, float, mode)                                              \
  __CP_DIRECTED_FROM(ll, long long, long long, float, mode)                                               \
  __CP_DIRECTED_FROM(ll, long long, long long, double, mode)                                              \
  __CP_DIRECTED_FROM(ull, unsigned long long, unsigned long long, float, mode)                            \
  __CP_DIRECTED_FROM(ull, unsigned long long, unsigned long long, double, mode)                           \
  __CP_INLINE float __fmaf##mode(float x, float y, float z) {                                             \
    return __CP_NVIDIA_OR(__nv_fmaf##mode(x, y, z), __cp_directed_fma<__cp##mode>(x, y, z));              \
  }                                                                                                       \
  __CP_INLINE float __double2float##mode(double x) {                                                      \
    return __CP_NVIDIA_OR(__nv_double2float##mode(x), __cp_directed<__cp##mode>(float(x), x - float(x))); \
  }
__CP_DIRECTED(_rz);
__CP_DIRECTED(_rd);
__CP_DIRECTED(_ru);
