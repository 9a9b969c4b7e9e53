// nvcc's atomic built-ins, which take an order and a scope: a relaxed access between fences.
#pragma once
#pragma clang system_header

enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST
};
enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

__CP_INLINE void __nv_atomic_thread_fence(int __order, int __scope = __NV_THREAD_SCOPE_SYSTEM) {
  if (__order == __NV_ATOMIC_RELAXED) return;
  __scope == __NV_THREAD_SCOPE_SYSTEM ? __threadfence_system()
  : __scope > __NV_THREAD_SCOPE_BLOCK ? __threadfence()
                                      : __threadfence_block();
}

// Fences when it is made if the order releases, and when it ends if the order acquires.
struct __cp_fenced {
  int __order, __scope;
  __CP_INLINE __cp_fenced(int __order, int __scope) : __order(__order), __scope(__scope) {
    if (__order >= __NV_ATOMIC_RELEASE) __nv_atomic_thread_fence(__order, __scope);
  }
  __CP_INLINE ~__cp_fenced() {
    if (__order != __NV_ATOMIC_RELEASE) __nv_atomic_thread_fence(__order, __scope);
  }
};

#define __CP_VALUE typename __cp_if<true, _T>::__type __value
#define __CP_ORDERED(R, name, result, ...)                                                             \
  template <class _T>                                                                                  \
  __CP_INLINE R __nv_atomic_##name(__VA_ARGS__, int __order, int __scope = __NV_THREAD_SCOPE_SYSTEM) { \
    const __cp_fenced __fenced(__order, __scope);                                                      \
    return (R)(result);                                                                                \
  }
#define __CP_SCOPED(update, operand)                                                             \
  __scope == __NV_THREAD_SCOPE_SYSTEM ? __cp_atomic<update, __cp_scope_system, _T>(__p, operand) \
                                      : __cp_atomic<update, __cp_scope_device, _T>(__p, operand)
#define __CP_FETCH(name, update, operand)                                             \
  __CP_ORDERED(_T, fetch_##name, (__CP_SCOPED(update, operand)), _T* __p, __CP_VALUE) \
  __CP_ORDERED(void, name, (__CP_SCOPED(update, operand)), _T* __p, __CP_VALUE)

__CP_ORDERED(_T, load_n, *(const volatile _T*)__p, const _T* __p);
__CP_ORDERED(void, store_n, *(volatile _T*)__p = __value, _T* __p, __CP_VALUE);
__CP_ORDERED(_T, exchange_n, (__CP_SCOPED(__cp_exchange, __value)), _T* __p, __CP_VALUE);
__CP_FETCH(add, __cp_add, __value);
__CP_FETCH(sub, __cp_add, -__value);
__CP_FETCH(min, __cp_min, __value);
__CP_FETCH(max, __cp_max, __value);
__CP_FETCH(and, __cp_and, __value);
__CP_FETCH(or, __cp_or, __value);
__CP_FETCH(xor, __cp_xor, __value);

template <class _T>
__CP_INLINE bool __nv_atomic_compare_exchange_n(_T* __p, _T* __expected, __CP_VALUE, bool /*weak*/,
                                                int __order, int __failing,
                                                int __scope = __NV_THREAD_SCOPE_SYSTEM) {
  const __cp_fenced __fenced(__order, __scope), __fenced_on_failure(__failing, __scope);
  const _T __wanted = *__expected;
  *__expected = __scope == __NV_THREAD_SCOPE_SYSTEM
                    ? __cp_compare_exchange<__cp_scope_system>(__p, __wanted, __value)
                    : __cp_compare_exchange<__cp_scope_device>(__p, __wanted, __value);
  return *__expected == __wanted;
}
