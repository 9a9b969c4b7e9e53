// The primitives on AMD's GPUs: clang's built-ins, and ROCm's device libraries ockl and ocml.
//
// __CP_GFX__ is the chip's generation: 9, 10, 11 or 12.
#pragma once
#pragma clang system_header

#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))

// Only the first bound, the most threads in a block, is more than a hint.
template <class... _Hints>
constexpr unsigned __cp_most_threads(unsigned __threads, _Hints...) {
  return __threads - 1 < 1024 ? __threads : 1024;
}
#define __launch_bounds__(...) __attribute__((amdgpu_flat_work_group_size(1, __cp_most_threads(__VA_ARGS__))))

extern "C" {
__device__ __attribute__((const)) size_t __ockl_get_local_size(unsigned);
__device__ __attribute__((const)) size_t __ockl_get_num_groups(unsigned);
__device__ __attribute__((address_space(1))) void* __ockl_dm_alloc(size_t);
__device__ void __ockl_dm_dealloc(size_t);
__device__ unsigned long __ockl_steadyctr_u64();
}

enum { __cp_axis_x, __cp_axis_y, __cp_axis_z };
#define __CP_READ_tid(suffix) __builtin_amdgcn_workitem_id##suffix()
#define __CP_READ_ctaid(suffix) __builtin_amdgcn_workgroup_id##suffix()
#define __CP_READ_ntid(suffix) __ockl_get_local_size(__cp_axis##suffix)
#define __CP_READ_nctaid(suffix) __ockl_get_num_groups(__cp_axis##suffix)
#define __CP_READ_INDEX(sreg, axis) __CP_READ_##sreg(_##axis)

// Synchronisation

__CP_INLINE void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
__CP_INLINE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
__CP_INLINE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
__CP_INLINE void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }

// ockl's reduction over a block expects every thread, but CUDA's leaves out those that have finished.
__CP_INLINE int __syncthreads_count(int __predicate) {
  __shared__ int __count;
  __syncthreads();
  __count = 0;
  __syncthreads();
  if (__predicate) __hip_atomic_fetch_add(&__count, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
  __syncthreads();
  return __count;
}

// Atomics. libcp's build turns those of system scope into loops where the instruction would not hold.

#define __CP_RELAXED(name, ...)                                                    \
  __hip_atomic_##name(__VA_ARGS__, __ATOMIC_RELAXED,                               \
                      _Scope == __cp_scope_block    ? __HIP_MEMORY_SCOPE_WORKGROUP \
                      : _Scope == __cp_scope_device ? __HIP_MEMORY_SCOPE_AGENT     \
                                                    : __HIP_MEMORY_SCOPE_SYSTEM)
#define __CP_WRAPPING(name)                                                     \
  (_Scope == __cp_scope_system                                                  \
       ? __builtin_amdgcn_atomic_##name##32(__p, __value, __ATOMIC_RELAXED, "") \
       : __builtin_amdgcn_atomic_##name##32(__p, __value, __ATOMIC_RELAXED, "agent"))

template <__cp_scope _Scope, class _T>
__CP_INLINE _T __cp_compare_exchange(_T* __p, _T __expected, _T __value) {
  __CP_RELAXED(compare_exchange_strong, __p, &__expected, __value, __ATOMIC_RELAXED);
  return __expected;
}

// clang-format off
template <__cp_update _Update, __cp_scope _Scope, class _T>
__CP_INLINE _T __cp_atomic(_T* __p, _T __value) {
  if constexpr (_Update == __cp_add) return __CP_RELAXED(fetch_add, __p, __value);
  else if constexpr (_Update == __cp_min) return __CP_RELAXED(fetch_min, __p, __value);
  else if constexpr (_Update == __cp_max) return __CP_RELAXED(fetch_max, __p, __value);
  else if constexpr (_Update == __cp_and) return __CP_RELAXED(fetch_and, __p, __value);
  else if constexpr (_Update == __cp_or) return __CP_RELAXED(fetch_or, __p, __value);
  else if constexpr (_Update == __cp_xor) return __CP_RELAXED(fetch_xor, __p, __value);
  else if constexpr (_Update == __cp_exchange) return __CP_RELAXED(exchange, __p, __value);
  else if constexpr (_Update == __cp_increment) return __CP_WRAPPING(inc);
  else return __CP_WRAPPING(dec);
}
// clang-format on

// The C library. Clang itself turns a call of printf into ockl's messages to the host.

extern "C" {
__device__ int printf(const char*, ...);
__CP_INLINE void* malloc(size_t __size) noexcept { return (void*)__ockl_dm_alloc(__size); }
__CP_INLINE void free(void* __p) noexcept { __ockl_dm_dealloc((size_t)__p); }

// What the table of an abstract class holds.
__device__ __attribute__((weak, noreturn)) void __cxa_pure_virtual() { __builtin_trap(); }
__device__ __attribute__((weak, noreturn)) void __cxa_deleted_virtual() { __builtin_trap(); }
}
__CP_INLINE __attribute__((noreturn)) void __trap() { __builtin_trap(); }

// A message to the host is hundreds of instructions, so all assertions share this one copy.
__device__ inline __attribute__((noinline, cold, noreturn)) void __cp_fault(const char* __what,
                                                                            const char* __file,
                                                                            unsigned __line) {
  printf("%s:%u: %s, in block (%u, %u, %u), thread (%u, %u, %u)\n", __file, __line, __what,
         __CP_READ_ctaid(_x), __CP_READ_ctaid(_y), __CP_READ_ctaid(_z), __CP_READ_tid(_x), __CP_READ_tid(_y),
         __CP_READ_tid(_z));
  __trap();
}

// CUDA promises a sleep of between none and twice the argument. This one is 64 cycles.
__CP_INLINE void __nanosleep(unsigned __time) {
  if (__time >= 64) __builtin_amdgcn_s_sleep(1);
}

// gfx11 counts cycles in only 20 bits, so there the clock of 100 MHz stands in, scaled to 2.5 GHz.
__CP_INLINE long long clock64() {
#if __has_builtin(__builtin_amdgcn_s_memtime)
  return __builtin_amdgcn_s_memtime();
#elif __CP_GFX__ == 11
  return 25 * __ockl_steadyctr_u64();
#else
  return __builtin_readcyclecounter();
#endif
}

#include <cp_device/targets/amd_math.h>
#include <cp_device/targets/amd_warp.h>
#include <cp_device/targets/long_shifts.h>
