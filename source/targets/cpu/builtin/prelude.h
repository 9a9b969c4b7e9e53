// The CUDA and HIP C++ language on the host. Every source is compiled with this first, so it includes no
// system header.
#pragma clang system_header

#define __CP_HOST__ 1
#ifndef __CUDACC__
#define __CUDACC__ 1
#endif

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#if __clang_major__ < 20
#define __constant__ __attribute__((constant))
#else  // These would fold a static one, which the host can write.
#define __constant__ __attribute__((device, annotate("cp.constant")))
#endif
#define __managed__ __attribute__((device))
#define __grid_constant__
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(n) __attribute__((aligned(n)))
#define __CP_INLINE __device__ __forceinline__

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
#define NULL __null

// Vector types

#define __CP_VECTORS(N, T)                                                     \
  struct N##1 { T x; };                                                        \
  struct __align__(2 * sizeof(T)) N##2 { T x, y; };                            \
  struct N##3 { T x, y, z; };                                                  \
  struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) N##4 { T x, y, z, w; }; \
  __host__ __CP_INLINE N##1 make_##N##1(T x) { return {x}; }                   \
  __host__ __CP_INLINE N##2 make_##N##2(T x, T y) { return {x, y}; }           \
  __host__ __CP_INLINE N##3 make_##N##3(T x, T y, T z) { return {x, y, z}; }   \
  __host__ __CP_INLINE N##4 make_##N##4(T x, T y, T z, T w) { return {x, y, z, w}; }
__CP_VECTORS(char, signed char);
__CP_VECTORS(uchar, unsigned char);
__CP_VECTORS(short, short);
__CP_VECTORS(ushort, unsigned short);
__CP_VECTORS(int, int);
__CP_VECTORS(uint, unsigned);
__CP_VECTORS(long, long);
__CP_VECTORS(ulong, unsigned long);
__CP_VECTORS(longlong, long long);
__CP_VECTORS(ulonglong, unsigned long long);
__CP_VECTORS(float, float);
__CP_VECTORS(double, double);

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};

// Indices

#define __CP_AXIS(sreg, axis)                         \
  __declspec(property(get = __##axis)) unsigned axis; \
  static __CP_INLINE unsigned __##axis() { return __nvvm_read_ptx_sreg_##sreg##_##axis(); }
#define __CP_INDEX(name, sreg)                                           \
  struct __cp_##name {                                                   \
    __CP_AXIS(sreg, x);                                                  \
    __CP_AXIS(sreg, y);                                                  \
    __CP_AXIS(sreg, z);                                                  \
    __CP_INLINE operator uint3() const { return {__x(), __y(), __z()}; } \
    __CP_INLINE operator dim3() const { return {__x(), __y(), __z()}; }  \
  };                                                                     \
  __device__ inline constexpr __cp_##name name{};
__CP_INDEX(threadIdx, tid);
__CP_INDEX(blockIdx, ctaid);
__CP_INDEX(blockDim, ntid);
__CP_INDEX(gridDim, nctaid);

// Synchronisation

extern "C" __device__ void __cp_barrier();
#define __syncthreads __cp_barrier

// Lets other processor threads run, and returns a steady clock's nanoseconds.
extern "C" __device__ unsigned long __cp_yield();

// One processor thread runs a whole block, so only the compiler can reorder what the block sees.
__CP_INLINE void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
__CP_INLINE void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
__CP_INLINE void __threadfence_system() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

__CP_INLINE int __syncthreads_count(int predicate) {
  __shared__ int count;
  __syncthreads();
  count = 0;
  __syncthreads();
  if (predicate) __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);
  __syncthreads();
  return count;
}
__CP_INLINE int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
__CP_INLINE int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }

// Atomics

#define __CP_SCOPES(name, T, body)                \
  __CP_INLINE T name(T* p, T v) { body; }         \
  __CP_INLINE T name##_block(T* p, T v) { body; } \
  __CP_INLINE T name##_system(T* p, T v) { body; }
#define __CP_FETCH(name, T, op) __CP_SCOPES(name, T, return __atomic_fetch_##op(p, v, __ATOMIC_RELAXED));
#define __CP_ARITHMETIC(T)       \
  __CP_FETCH(atomicAdd, T, add); \
  __CP_FETCH(atomicSub, T, sub); \
  __CP_SCOPES(atomicExch, T, T old; __atomic_exchange(p, &v, &old, __ATOMIC_RELAXED); return old);
#define __CP_CAS(name, T)                                                                    \
  __CP_INLINE T name(T* p, T expected, T v) {                                                \
    __atomic_compare_exchange_n(p, &expected, v, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
    return expected;                                                                         \
  }
#define __CP_ATOMICS(T)          \
  __CP_ARITHMETIC(T);            \
  __CP_FETCH(atomicMin, T, min); \
  __CP_FETCH(atomicMax, T, max); \
  __CP_FETCH(atomicAnd, T, and); \
  __CP_FETCH(atomicOr, T, or);   \
  __CP_FETCH(atomicXor, T, xor); \
  __CP_CAS(atomicCAS, T);        \
  __CP_CAS(atomicCAS_block, T);  \
  __CP_CAS(atomicCAS_system, T);
__CP_ATOMICS(int);
__CP_ATOMICS(unsigned);
__CP_ATOMICS(unsigned long);
__CP_ATOMICS(long long);
__CP_ATOMICS(unsigned long long);
__CP_ARITHMETIC(float);
__CP_ARITHMETIC(double);
__CP_CAS(atomicCAS, unsigned short);
#define __CP_UPDATE(next)                                                                                 \
  unsigned old = __atomic_load_n(p, __ATOMIC_RELAXED);                                                    \
  while (!__atomic_compare_exchange_n(p, &old, next, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) continue; \
  return old
__CP_SCOPES(atomicInc, unsigned, __CP_UPDATE(old >= v ? 0 : old + 1));
__CP_SCOPES(atomicDec, unsigned, __CP_UPDATE(old == 0 || old > v ? v : old - 1));

// The C library

extern "C" {
__device__ int printf(const char*, ...);
__device__ void* malloc(size_t) noexcept;
__device__ void free(void*) noexcept;
__device__ long long __cp_clock();
__device__ __attribute__((noreturn)) void __cp_fault(const char* what, const char* file, unsigned line);
}
__CP_INLINE void* memcpy(void* to, const void* from, size_t size) { return __builtin_memcpy(to, from, size); }
__CP_INLINE void* memset(void* to, int byte, size_t size) { return __builtin_memset(to, byte, size); }
__CP_INLINE void __trap() { __builtin_trap(); }
__CP_INLINE void __nanosleep(unsigned) {}  // CUDA promises a sleep of between none and twice the argument.
__CP_INLINE long long clock64() { return __cp_clock(); }

// Accesses with a hint for a GPU's caches

template <class _T>
struct __cp_same {
  typedef _T type;
};
#define __CP_LOAD(name)              \
  template <class _T>                \
  __CP_INLINE _T name(const _T* p) { \
    return *p;                       \
  }
#define __CP_STORE(name)                                             \
  template <class _T>                                                \
  __CP_INLINE void name(_T* p, typename __cp_same<_T>::type value) { \
    *p = value;                                                      \
  }
__CP_LOAD(__ldg);
__CP_LOAD(__ldca);
__CP_LOAD(__ldcs);
__CP_LOAD(__ldlu);
__CP_STORE(__stwb);
__CP_STORE(__stcg);
__CP_STORE(__stcs);
__CP_STORE(__stwt);

// Programs use these two to wait for what another thread writes, so each call must read memory.
template <class _T>
__CP_INLINE _T __ldcg(const _T* p) {
  if constexpr (__is_scalar(_T)) return *(const volatile _T*)p;
  __threadfence_block();
  return *p;
}
template <class _T>
__CP_INLINE _T __ldcv(const _T* p) {
  return __ldcg(p);
}

#include <assert.h>
#include <cp_host_integers.h>
#include <cp_host_math.h>
// The rest use the mathematics.
#include <cp_host_intrinsics.h>
#include <cp_host_warp.h>
