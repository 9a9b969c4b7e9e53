// Atomic updates by the compiler's own built-ins, for the targets on which those have the right scope.
#pragma once
#pragma clang system_header

// clang-format off
template <__cp_update _Update, class _T>
__CP_INLINE _T __cp_builtin_atomic(_T* __p, _T __value) {
  if constexpr (_Update == __cp_add) return __atomic_fetch_add(__p, __value, __ATOMIC_RELAXED);
  else if constexpr (_Update == __cp_min) return __atomic_fetch_min(__p, __value, __ATOMIC_RELAXED);
  else if constexpr (_Update == __cp_max) return __atomic_fetch_max(__p, __value, __ATOMIC_RELAXED);
  else if constexpr (_Update == __cp_and) return __atomic_fetch_and(__p, __value, __ATOMIC_RELAXED);
  else if constexpr (_Update == __cp_or) return __atomic_fetch_or(__p, __value, __ATOMIC_RELAXED);
  else if constexpr (_Update == __cp_xor) return __atomic_fetch_xor(__p, __value, __ATOMIC_RELAXED);
  else if constexpr (_Update == __cp_exchange) {
    _T __old;
    __atomic_exchange(__p, &__value, &__old, __ATOMIC_RELAXED);
    return __old;
  } else {
    _T __old = __atomic_load_n(__p, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(__p, &__old, __cp_wrapped<_Update>(__old, __value), true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) continue;
    return __old;
  }
}
// clang-format on
