// Copies, and the accesses that carry a hint for NVIDIA's caches. Elsewhere those are ordinary accesses.
#pragma once
#pragma clang system_header

__CP_INLINE void* memcpy(void* __to, const void* __from, size_t __size) {
  return __builtin_memcpy(__to, __from, __size);
}
__CP_INLINE void* memset(void* __to, int __byte, size_t __size) {
  return __builtin_memset(__to, __byte, __size);
}

#ifndef __CP_NVIDIA__
#define __CP_LOAD(hint)                      \
  template <class _T>                        \
  __CP_INLINE _T __ld##hint(const _T* __p) { \
    return *__p;                             \
  }
#define __CP_STORE(hint)                                                             \
  template <class _T>                                                                \
  __CP_INLINE void __st##hint(_T* __p, typename __cp_if<true, _T>::__type __value) { \
    *__p = __value;                                                                  \
  }
// Programs use these two to wait for what another thread writes, so each call must read memory.
#define __CP_FRESH_LOAD(hint)                                       \
  template <class _T>                                               \
  __CP_INLINE _T __ld##hint(const _T* __p) {                        \
    if constexpr (__is_scalar(_T)) return *(const volatile _T*)__p; \
    __CP_FRESH_FENCE();                                             \
    return *__p;                                                    \
  }
#ifdef __CP_HOST__
#define __CP_FRESH_FENCE __threadfence_block
#else
#define __CP_FRESH_FENCE __threadfence
#endif
__CP_LOAD(g);
#endif

__CP_LOAD(ca);
__CP_LOAD(cs);
__CP_LOAD(lu);
__CP_FRESH_LOAD(cg);
__CP_FRESH_LOAD(cv);
__CP_STORE(wb);
__CP_STORE(cg);
__CP_STORE(cs);
__CP_STORE(wt);
