// The primitives on SPIR-V. llvm-spirv turns the functions named __spirv_* into instructions, and
// source/targets/spirv supplies those named __cp_* when it links a program.
#pragma once
#pragma clang system_header

// For SPIR-V, clang gives a kernel's type a calling convention of its own, so host code could not keep a
// kernel in a function pointer. A convention that the target lacks takes its place, and clang falls back to
// the usual one.
#undef __global__
#define __global__ __attribute__((global, aarch64_vector_pcs))
#pragma clang diagnostic ignored "-Wignored-attributes"

#define __constant__ __attribute__((constant, section("cp.constant")))
#define __managed__ __attribute__((device))
#define __launch_bounds__(...) __attribute__((annotate("cp.launch_bounds", __VA_ARGS__)))

#define __CP_PURE __device__ __attribute__((const))
// A call at which a thread waits for others.
#define __CP_PAUSE __device__ __attribute__((convergent, nomerge))

// Indices

__CP_PURE unsigned long __spirv_BuiltInGlobalInvocationId(int);
__CP_PURE unsigned long __spirv_BuiltInLocalInvocationId(int);
__CP_PURE unsigned long __spirv_BuiltInWorkgroupId(int);
__CP_PURE unsigned long __spirv_BuiltInWorkgroupSize(int);
__CP_PURE unsigned long __spirv_BuiltInNumWorkgroups(int);
#define __CP_INDEX_tid __spirv_BuiltInLocalInvocationId
#define __CP_INDEX_ctaid __spirv_BuiltInWorkgroupId
#define __CP_INDEX_ntid __spirv_BuiltInWorkgroupSize
#define __CP_INDEX_nctaid __spirv_BuiltInNumWorkgroups
enum : int { __cp_axis_x, __cp_axis_y, __cp_axis_z };
#define __CP_READ_INDEX(sreg, axis) unsigned(__CP_INDEX_##sreg(__cp_axis_##axis))

// Specialization constants

#define __CP_CONSTANT(T) __CP_PURE T __spirv_SpecConstant(int, T);
__CP_CONSTANT(bool)
__CP_CONSTANT(signed char)
__CP_CONSTANT(unsigned char)
__CP_CONSTANT(short)
__CP_CONSTANT(unsigned short)
__CP_CONSTANT(int)
__CP_CONSTANT(unsigned)
__CP_CONSTANT(long)
__CP_CONSTANT(unsigned long)
__CP_CONSTANT(long long)
__CP_CONSTANT(unsigned long long)
__CP_CONSTANT(float)
__CP_CONSTANT(double)
#undef __CP_CONSTANT

// Synchronisation

enum : int { __cp_system, __cp_device, __cp_workgroup };
enum : int {
  __cp_relaxed = 0,
  __cp_acquire = 0x2,
  __cp_release = 0x4,
  __cp_both_ways = 0x8,
  __cp_all_memory = 0x300
};

extern "C" __CP_PAUSE void __cp_barrier();
__CP_INLINE void __syncthreads() { __cp_barrier(); }

__device__ void __spirv_MemoryBarrier(int, int);
__CP_INLINE void __threadfence_block() {
  __spirv_MemoryBarrier(__cp_workgroup, __cp_both_ways | __cp_all_memory);
}
__CP_INLINE void __threadfence() { __spirv_MemoryBarrier(__cp_device, __cp_both_ways | __cp_all_memory); }
__CP_INLINE void __threadfence_system() {
  __spirv_MemoryBarrier(__cp_system, __cp_both_ways | __cp_all_memory);
}

#include <cp_device/targets/spirv_atomics.h>

__CP_INLINE int __syncthreads_count(int __predicate) {
  __shared__ int __count;
  __syncthreads();
  __count = 0;
  __syncthreads();
  if (__predicate) __cp_atomic<__cp_add, __cp_scope_block>(&__count, 1);
  __syncthreads();
  return __count;
}

// The C library. SPIR-V has neither a heap nor a clock, so a kernel that reaches malloc or clock64 is
// refused.

extern "C" {
__device__ int printf(const char*, ...);
__device__ void* malloc(size_t) noexcept;
__device__ void free(void*) noexcept;
__device__ __attribute__((noreturn)) void __cp_fault(const char* __what, const char* __file, unsigned __line);
}
__device__ long long clock64();
__CP_INLINE void __trap() { __builtin_trap(); }
__CP_INLINE void __nanosleep(unsigned) {}  // CUDA promises a sleep of between none and twice the argument.

#include <cp_device/targets/long_shifts.h>
#include <cp_device/targets/spirv_math.h>
#include <cp_device/targets/spirv_warp.h>
