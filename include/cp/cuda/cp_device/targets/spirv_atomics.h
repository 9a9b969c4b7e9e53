// Relaxed atomics on SPIR-V, which has them for integers of 32 and 64 bits. The others are loops on those.
#pragma once
#pragma clang system_header

#define __CP_ATOMICS_OF(T, sign)                                       \
  __device__ T __spirv_AtomicIAdd(T*, int, int, T);                    \
  __device__ T __spirv_AtomicExchange(T*, int, int, T);                \
  __device__ T __spirv_Atomic##sign##Min(T*, int, int, T);             \
  __device__ T __spirv_Atomic##sign##Max(T*, int, int, T);             \
  __device__ T __spirv_AtomicCompareExchange(T*, int, int, int, T, T); \
  __device__ T __spirv_AtomicAnd(T*, int, int, T);                     \
  __device__ T __spirv_AtomicOr(T*, int, int, T);                      \
  __device__ T __spirv_AtomicXor(T*, int, int, T);                     \
  __device__ T __spirv_AtomicLoad(const T*, int, int);                 \
  __device__ void __spirv_AtomicStore(T*, int, int, T);
__CP_ATOMICS_OF(int, S)
__CP_ATOMICS_OF(unsigned, U)
__CP_ATOMICS_OF(long, S)
__CP_ATOMICS_OF(unsigned long, U)
__CP_ATOMICS_OF(long long, S)
__CP_ATOMICS_OF(unsigned long long, U)
#undef __CP_ATOMICS_OF

#define __CP_SPIRV_SCOPE \
  (_Scope == __cp_scope_block ? __cp_workgroup : _Scope == __cp_scope_device ? __cp_device : __cp_system)

template <__cp_scope _Scope, class _T>
__CP_INLINE _T __cp_compare_exchange(_T* __p, _T __expected, _T __value) {
  if constexpr (sizeof(_T) >= 4) {
    return __spirv_AtomicCompareExchange(__p, __CP_SPIRV_SCOPE, __cp_relaxed, __cp_relaxed, __value,
                                         __expected);
  } else {  // On the word that holds it.
    const unsigned __offset = (unsigned long)__p % 4, __shift = 8 * __offset;
    const unsigned __field = ((1u << 8 * sizeof(_T)) - 1) << __shift;
    unsigned* const __word = (unsigned*)((char*)__p - __offset);
    unsigned __old = __spirv_AtomicLoad(__word, __CP_SPIRV_SCOPE, __cp_relaxed);
    while (_T(__old >> __shift) == __expected) {
      const unsigned __new = (__old & ~__field) | (unsigned(__value) << __shift & __field);
      const unsigned __seen = __cp_compare_exchange<_Scope>(__word, __old, __new);
      if (__seen == __old) break;
      __old = __seen;
    }
    return _T(__old >> __shift);
  }
}

// SPIR-V adds floating-point numbers atomically only by an extension that not every driver has.
template <__cp_update _Update, __cp_scope _Scope, class _Bits, class _T>
__CP_INLINE _T __cp_atomic_loop(_T* __p, _T __value) {
  for (_Bits __old = __spirv_AtomicLoad((_Bits*)__p, __CP_SPIRV_SCOPE, __cp_relaxed);;) {
    const _T __before = __builtin_bit_cast(_T, __old);
    _T __after = __value;
    if constexpr (_Update == __cp_add) __after = __before + __value;
    if constexpr (_Update == __cp_min) __after = __value < __before ? __value : __before;
    if constexpr (_Update == __cp_max) __after = __value > __before ? __value : __before;
    if constexpr (_Update >= __cp_increment) __after = __cp_wrapped<_Update>(__before, __value);
    const _Bits __seen =
        __cp_compare_exchange<_Scope>((_Bits*)__p, __old, __builtin_bit_cast(_Bits, __after));
    if (__seen == __old) return __before;
    __old = __seen;
  }
}

// clang-format off
template <__cp_update _Update, __cp_scope _Scope, class _T>
__CP_INLINE _T __cp_atomic(_T* __p, _T __value) {
#define __CP_BY(op) __spirv_Atomic##op(__p, __CP_SPIRV_SCOPE, __cp_relaxed, __value)
  if constexpr (__is_same(_T, double)) return __cp_atomic_loop<_Update, _Scope, unsigned long>(__p, __value);
  else if constexpr (__is_same(_T, float) || _Update >= __cp_increment) return __cp_atomic_loop<_Update, _Scope, unsigned>(__p, __value);
  else if constexpr (_Update == __cp_add) return __CP_BY(IAdd);
  else if constexpr (_Update == __cp_and) return __CP_BY(And);
  else if constexpr (_Update == __cp_or) return __CP_BY(Or);
  else if constexpr (_Update == __cp_xor) return __CP_BY(Xor);
  else if constexpr (_Update == __cp_exchange) return __CP_BY(Exchange);
  else if constexpr (_T(-1) < 0) return _Update == __cp_min ? __CP_BY(SMin) : __CP_BY(SMax);
  else return _Update == __cp_min ? __CP_BY(UMin) : __CP_BY(UMax);
#undef __CP_BY
}
// clang-format on
#undef __CP_SPIRV_SCOPE
