// The primitives on the host. Clang compiles them as CUDA device code, and source/targets/cpu takes over from
// there.
#pragma once
#pragma clang system_header

#include <cp_device/targets/builtin_atomics.h>

#if __clang_major__ < 20
#define __constant__ __attribute__((constant))
#else  // These would fold a static one, which the host can write.
#define __constant__ __attribute__((device, annotate("cp.constant")))
#endif
#define __managed__ __attribute__((device))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))

#define __CP_READ_INDEX(sreg, axis) __nvvm_read_ptx_sreg_##sreg##_##axis()

// Synchronisation

extern "C" __device__ void __cp_barrier();
#define __syncthreads __cp_barrier

// Lets other processor threads run, and returns a steady clock's nanoseconds.
extern "C" __device__ unsigned long __cp_yield();

// One processor thread runs a whole block, so only the compiler can reorder what the block sees.
__CP_INLINE void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
__CP_INLINE void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
__CP_INLINE void __threadfence_system() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

__CP_INLINE int __syncthreads_count(int __predicate) {
  __shared__ int __count;
  __syncthreads();
  __count = 0;
  __syncthreads();
  if (__predicate) __atomic_fetch_add(&__count, 1, __ATOMIC_RELAXED);
  __syncthreads();
  return __count;
}

// Atomics. They all hold across the system.

template <__cp_scope, class _T>
__CP_INLINE _T __cp_compare_exchange(_T* __p, _T __expected, _T __value) {
  __atomic_compare_exchange_n(__p, &__expected, __value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return __expected;
}

template <__cp_update _Update, __cp_scope, class _T>
__CP_INLINE _T __cp_atomic(_T* __p, _T __value) {
  return __cp_builtin_atomic<_Update>(__p, __value);
}

// The C library

extern "C" {
__device__ int printf(const char*, ...);
__device__ void* malloc(size_t) noexcept;
__device__ void free(void*) noexcept;
__device__ long long __cp_clock();
__device__ __attribute__((noreturn)) void __cp_fault(const char* __what, const char* __file, unsigned __line);
}
__CP_INLINE void __trap() { __builtin_trap(); }
__CP_INLINE void __nanosleep(unsigned) {}  // CUDA promises a sleep of between none and twice the argument.
__CP_INLINE long long clock64() { return __cp_clock(); }

#include <cp_device/targets/host_math.h>
#include <cp_device/targets/host_warp.h>
#include <cp_device/targets/long_shifts.h>
