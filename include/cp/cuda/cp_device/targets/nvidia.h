// The primitives on NVIDIA's GPUs: clang's built-ins, PTX, and the mathematics of NVIDIA's libdevice.
#pragma once
#pragma clang system_header

// This header of clang's needs the macro, which HIP programs must not see.
#pragma push_macro("__CUDA__")
#undef __CUDA__
#define __CUDA__ 1
#include <__clang_cuda_libdevice_declares.h>
#pragma pop_macro("__CUDA__")
#include <cp_device/targets/builtin_atomics.h>

#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#if __has_attribute(grid_constant)
#undef __grid_constant__
#define __grid_constant__ __attribute__((grid_constant))
#endif

#define __CP_READ_INDEX(sreg, axis) __nvvm_read_ptx_sreg_##sreg##_##axis()

#define __CP_FLOAT(name) __nv_##name##f
#define __CP_DOUBLE(name) __nv_##name
#ifdef __CP_FAST_MATH__  // As with nvcc, --use_fast_math makes these approximate.
#define __nv_sinf __nv_fast_sinf
#define __nv_cosf __nv_fast_cosf
#define __nv_tanf __nv_fast_tanf
#define __nv_sincosf __nv_fast_sincosf
#define __nv_expf __nv_fast_expf
#define __nv_exp10f __nv_fast_exp10f
#define __nv_logf __nv_fast_logf
#define __nv_log2f __nv_fast_log2f
#define __nv_log10f __nv_fast_log10f
#define __nv_powf __nv_fast_powf
#define __nv_tanhf __cp_fast_tanhf
#endif
__CP_INLINE float __cp_fast_tanhf(float x) {
  asm("tanh.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

// Synchronisation. __syncthreads is a built-in of clang.

__CP_INLINE int __syncthreads_count(int __predicate) { return __nvvm_bar0_popc(__predicate); }
__CP_INLINE void __threadfence_block() { __nvvm_membar_cta(); }
__CP_INLINE void __threadfence() { __nvvm_membar_gl(); }
__CP_INLINE void __threadfence_system() { __nvvm_membar_sys(); }

// Atomics. Clang's hold across the device, which serves for a block too.

template <__cp_scope _Scope, class _T>
__CP_INLINE _T __cp_compare_exchange(_T* __p, _T __expected, _T __value) {
  if constexpr (sizeof(_T) == 2) {
    asm volatile("atom.cas.b16 %0, [%1], %0, %2;" : "+h"(__expected) : "l"(__p), "h"(__value) : "memory");
  } else if constexpr (_Scope != __cp_scope_system) {
    __atomic_compare_exchange_n(__p, &__expected, __value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  } else if constexpr (sizeof(_T) == 4) {
    asm volatile("atom.sys.cas.b32 %0, [%1], %0, %2;" : "+r"(__expected) : "l"(__p), "r"(__value) : "memory");
  } else {
    asm volatile("atom.sys.cas.b64 %0, [%1], %0, %2;" : "+l"(__expected) : "l"(__p), "l"(__value) : "memory");
  }
  return __expected;
}

// clang-format off
// `op` ends with the letter of PTX's type; `narrow` and `wide` are the constraints of its registers.
#define __CP_SYSTEM(op, narrow, wide) {                                                                             \
    if constexpr (sizeof(_T) == 4) asm volatile("atom.sys." op "32 %0, [%1], %0;" : "+" narrow(__value) : "l"(__p) : "memory"); \
    else asm volatile("atom.sys." op "64 %0, [%1], %0;" : "+" wide(__value) : "l"(__p) : "memory");                    \
  }
template <__cp_update _Update, class _T>
__CP_INLINE _T __cp_system_atomic(_T* __p, _T __value) {
  constexpr bool __real_number = __is_floating_point(_T), __has_sign = _T(-1) < _T(0);
  static_assert(!__real_number || _Update == __cp_add || _Update == __cp_exchange, "this atomic takes only integers");
  if constexpr (_Update == __cp_add && __real_number) __CP_SYSTEM("add.f", "f", "d")
  else if constexpr (_Update == __cp_exchange && __real_number) __CP_SYSTEM("exch.b", "f", "d")
  else if constexpr (_Update == __cp_add) __CP_SYSTEM("add.u", "r", "l")
  else if constexpr (_Update == __cp_min && __has_sign) __CP_SYSTEM("min.s", "r", "l")
  else if constexpr (_Update == __cp_min) __CP_SYSTEM("min.u", "r", "l")
  else if constexpr (_Update == __cp_max && __has_sign) __CP_SYSTEM("max.s", "r", "l")
  else if constexpr (_Update == __cp_max) __CP_SYSTEM("max.u", "r", "l")
  else if constexpr (_Update == __cp_and) __CP_SYSTEM("and.b", "r", "l")
  else if constexpr (_Update == __cp_or) __CP_SYSTEM("or.b", "r", "l")
  else if constexpr (_Update == __cp_xor) __CP_SYSTEM("xor.b", "r", "l")
  else if constexpr (_Update == __cp_exchange) __CP_SYSTEM("exch.b", "r", "l")
  else if constexpr (_Update == __cp_increment) __CP_SYSTEM("inc.u", "r", "l")
  else __CP_SYSTEM("dec.u", "r", "l")
  return __value;
}

template <__cp_update _Update, __cp_scope _Scope, class _T>
__CP_INLINE _T __cp_atomic(_T* __p, _T __value) {
  if constexpr (_Scope == __cp_scope_system) return __cp_system_atomic<_Update>(__p, __value);
  else if constexpr (_Update == __cp_increment) return __nvvm_atom_inc_gen_ui(__p, __value);
  else if constexpr (_Update == __cp_decrement) return __nvvm_atom_dec_gen_ui(__p, __value);
  else return __cp_builtin_atomic<_Update>(__p, __value);
}
// clang-format on

// The C library

extern "C" {
__device__ int printf(const char*, ...);
__device__ void* malloc(size_t) noexcept;
__device__ void free(void*) noexcept;
__device__ void __assertfail(const char* __what, const char* __file, unsigned __line, const char* __function,
                             size_t __char_size);
}
__CP_INLINE __attribute__((noreturn)) void __trap() { __builtin_trap(); }
// The driver words the message itself, around the expression.
__CP_INLINE __attribute__((noreturn)) void __cp_fault(const char* __what, const char* __file, unsigned __line,
                                                      const char* __function = __builtin_FUNCTION()) {
  __assertfail(__what + __builtin_strlen("assertion failed: "), __file, __line, __function, 1);
  __trap();
}
__CP_INLINE void __nanosleep(unsigned __time) { asm volatile("nanosleep.u32 %0;" : : "r"(__time)); }
__CP_INLINE long long clock64() { return __nvvm_read_ptx_sreg_clock64(); }

__CP_INLINE unsigned __isGlobal(const void* __p) { return __nvvm_isspacep_global(__p); }
__CP_INLINE unsigned __isShared(const void* __p) { return __nvvm_isspacep_shared(__p); }
__CP_INLINE unsigned __isConstant(const void* __p) { return __nvvm_isspacep_const(__p); }
__CP_INLINE unsigned __isLocal(const void* __p) { return __nvvm_isspacep_local(__p); }
__CP_INLINE size_t __cvta_generic_to_global(const void* __p) {
  return (size_t)(__attribute__((address_space(1))) void*)__p;
}
__CP_INLINE size_t __cvta_generic_to_shared(const void* __p) {
  return (size_t)(__attribute__((address_space(3))) void*)__p;
}

#define __CP_DOT(name, T, instruction)                                      \
  __CP_INLINE T __cp_##name(T __a, T __b, T __sum) {                        \
    asm(instruction " %0, %1, %2, %0;" : "+r"(__sum) : "r"(__a), "r"(__b)); \
    return __sum;                                                           \
  }
#define __CP_DOTS(T, types) \
  __CP_DOT(dp4a, T, "dp4a" types) __CP_DOT(dp2a_lo, T, "dp2a.lo" types) __CP_DOT(dp2a_hi, T, "dp2a.hi" types)
__CP_DOTS(int, ".s32.s32");
__CP_DOTS(unsigned, ".u32.u32");

#include <cp_device/targets/long_shifts.h>
#include <cp_device/targets/nvidia_memory.h>
#include <cp_device/targets/nvidia_warp.h>
