// What <cp/kernel.h> is built on, in terms of the functions that llvm-spirv turns into SPIR-V instructions.
#pragma clang system_header

#define __CP_SPIRV__ 1

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant, section("cp.constant")))
#define __CP_INLINE __device__ inline __attribute__((always_inline))
#define __CP_PURE __device__ __attribute__((const))

// Indices

__CP_PURE unsigned long __spirv_BuiltInGlobalInvocationId(int);
#define __CP_INDEX(name, builtin)                                                         \
  __CP_PURE unsigned long __spirv_BuiltIn##builtin(int);                                  \
  __CP_INLINE __cp_index __cp_##name() {                                                  \
    return {(unsigned)__spirv_BuiltIn##builtin(0), (unsigned)__spirv_BuiltIn##builtin(1), \
            (unsigned)__spirv_BuiltIn##builtin(2)};                                       \
  }
struct __cp_index {
  unsigned x, y, z;
};
__CP_INDEX(thread, LocalInvocationId)
__CP_INDEX(block, WorkgroupId)
__CP_INDEX(block_size, WorkgroupSize)
__CP_INDEX(grid_size, NumWorkgroups)
#define threadIdx __cp_thread()
#define blockIdx __cp_block()
#define blockDim __cp_block_size()
#define gridDim __cp_grid_size()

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

// Synchronisation

enum : int { __cp_system, __cp_device, __cp_workgroup };
enum : int {
  __cp_relaxed = 0,
  __cp_acquire = 0x2,
  __cp_release = 0x4,
  __cp_both_ways = 0x8,
  __cp_all_memory = 0x300
};

__device__ __attribute__((convergent)) void __spirv_ControlBarrier(int, int, int);
__device__ void __spirv_MemoryBarrier(int, int);
__CP_INLINE void __syncthreads() {
  __spirv_ControlBarrier(__cp_workgroup, __cp_workgroup, __cp_both_ways | __cp_all_memory);
}
__CP_INLINE void __threadfence_block() {
  __spirv_MemoryBarrier(__cp_workgroup, __cp_both_ways | __cp_all_memory);
}
__CP_INLINE void __threadfence() { __spirv_MemoryBarrier(__cp_device, __cp_both_ways | __cp_all_memory); }
__CP_INLINE void __threadfence_system() {
  __spirv_MemoryBarrier(__cp_system, __cp_both_ways | __cp_all_memory);
}

// Atomics

#define __CP_UPDATE(name, T, op)                    \
  __device__ T __spirv_Atomic##op(T*, int, int, T); \
  __CP_INLINE T name(T* p, T v) { return __spirv_Atomic##op(p, __cp_device, __cp_relaxed, v); }
#define __CP_ATOMICS(T, sign)                                                                      \
  __CP_UPDATE(atomicAdd, T, IAdd)                                                                  \
  __CP_UPDATE(atomicExch, T, Exchange)                                                             \
  __CP_UPDATE(atomicMin, T, sign##Min)                                                             \
  __CP_UPDATE(atomicMax, T, sign##Max)                                                             \
  __device__ T __spirv_AtomicCompareExchange(T*, int, int, int, T, T);                             \
  __CP_INLINE T atomicCAS(T* p, T expected, T v) {                                                 \
    return __spirv_AtomicCompareExchange(p, __cp_device, __cp_relaxed, __cp_relaxed, v, expected); \
  }                                                                                                \
  __device__ T __spirv_AtomicAnd(T*, int, int, T);                                                 \
  __device__ T __spirv_AtomicOr(T*, int, int, T);                                                  \
  __device__ T __spirv_AtomicXor(T*, int, int, T);                                                 \
  __device__ T __spirv_AtomicLoad(const T*, int, int);                                             \
  __device__ void __spirv_AtomicStore(T*, int, int, T);
__CP_ATOMICS(int, S)
__CP_ATOMICS(unsigned, U)
__CP_ATOMICS(long, S)
__CP_ATOMICS(unsigned long, U)
__CP_ATOMICS(long long, S)
__CP_ATOMICS(unsigned long long, U)

// SPIR-V adds floating-point numbers atomically only by an extension that not every driver has.
#define __CP_ADD(T, Bits)                                                                                   \
  __CP_INLINE T atomicAdd(T* p, T v) {                                                                      \
    for (Bits old = __spirv_AtomicLoad((Bits*)p, __cp_device, __cp_relaxed);;) {                            \
      const Bits seen = atomicCAS((Bits*)p, old, __builtin_bit_cast(Bits, __builtin_bit_cast(T, old) + v)); \
      if (seen == old) return __builtin_bit_cast(T, old);                                                   \
      old = seen;                                                                                           \
    }                                                                                                       \
  }
__CP_ADD(float, unsigned)
__CP_ADD(double, unsigned long)

// Mathematics

#define __CP_UNARY(name)                                               \
  __CP_PURE float __spirv_ocl_##name(float);                           \
  __CP_PURE double __spirv_ocl_##name(double);                         \
  __CP_INLINE float name##f(float x) { return __spirv_ocl_##name(x); } \
  __CP_INLINE float name(float x) { return __spirv_ocl_##name(x); }    \
  __CP_INLINE double name(double x) { return __spirv_ocl_##name(x); }
#define __CP_BINARY(name)                                                          \
  __CP_PURE float __spirv_ocl_##name(float, float);                                \
  __CP_PURE double __spirv_ocl_##name(double, double);                             \
  __CP_INLINE float name##f(float x, float y) { return __spirv_ocl_##name(x, y); } \
  __CP_INLINE float name(float x, float y) { return __spirv_ocl_##name(x, y); }    \
  __CP_INLINE double name(double x, double y) { return __spirv_ocl_##name(x, y); }
// clang-format off
__CP_UNARY(sqrt) __CP_UNARY(rsqrt) __CP_UNARY(cbrt) __CP_UNARY(fabs) __CP_UNARY(floor) __CP_UNARY(ceil)
__CP_UNARY(trunc) __CP_UNARY(round) __CP_UNARY(rint) __CP_UNARY(exp) __CP_UNARY(exp2) __CP_UNARY(expm1)
__CP_UNARY(log) __CP_UNARY(log2) __CP_UNARY(log10) __CP_UNARY(log1p) __CP_UNARY(sin) __CP_UNARY(cos)
__CP_UNARY(tan) __CP_UNARY(asin) __CP_UNARY(acos) __CP_UNARY(atan) __CP_UNARY(sinh) __CP_UNARY(cosh)
__CP_UNARY(tanh) __CP_UNARY(erf) __CP_UNARY(erfc)
__CP_BINARY(pow) __CP_BINARY(fmin) __CP_BINARY(fmax) __CP_BINARY(fmod) __CP_BINARY(atan2) __CP_BINARY(hypot)
__CP_BINARY(copysign)
    // clang-format on
    __CP_INLINE float fmaf(float x, float y, float z) {
  return __builtin_fmaf(x, y, z);
}
__CP_INLINE double fma(double x, double y, double z) { return __builtin_fma(x, y, z); }
