// The device side of libcp: a kernel written with this header builds on every adapter.
//
//   CP_KERNEL void scale(CP_GLOBAL float* data, float factor, uint64_t count) {
//     uint64_t i = cp_global_id(0);
//     if (i < count) data[i] *= factor;
//   }
//
// The language is C++17 with no standard library. libcp's own builds find this header without -I.
#ifndef CP_KERNEL_H
#define CP_KERNEL_H

#if !defined(__CUDACC__) && !defined(__HIPCC__) && !defined(__HIPCC_RTC__) && !defined(__CP_HOST__)
#error "<cp/kernel.h> is for device code: build this file as a libcp image, or with nvcc or hipcc"
#endif

#if defined(__HIPCC__) && !defined(__HIPCC_RTC__)
#include <hip/hip_runtime.h>
#endif

// Run-time compilers have no system headers. These match the types in their vendors' own headers.
#if defined(__CUDACC_RTC__) || defined(__HIPCC_RTC__)
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long long uint64_t;
#else
#include <stddef.h>
#include <stdint.h>
#endif

// __CP_KERNELS__ means that the language comes from libcp's own headers, and not from a vendor's.
#if defined(__CP_NVIDIA__) || (defined(__CUDACC__) && !defined(__CP_KERNELS__))
#define CP_PTX_
#elif defined(__CP_AMD__) || defined(__AMDGCN__)
#define CP_AMD_
#endif

// The program's macros may have any plain name, so this header's own names are reserved ones.

// Declarations

#define CP_KERNEL extern "C" __global__  // A kernel, found by its plain name.
#define CP_DEVICE __device__             // A function that kernels call.
#define CP_GLOBAL                        // Qualifies what a pointer to device memory points at.
#define CP_LOCAL                         // Qualifies what a pointer to shared memory points at.
#define CP_SHARED __shared__             // In a kernel: a variable that the block's threads share.

// In a kernel: declares `type* name`, the launch's dynamic shared memory, aligned to 16 bytes.
#define CP_DYNAMIC_SHARED(type, name) type* const name = reinterpret_cast<type*>(::cp_shared_bytes)
extern __shared__ __attribute__((aligned(16))) unsigned char cp_shared_bytes[];

#define CP_VARIABLE __device__                // A global variable.
#define CP_CONSTANT __constant__              // One that only the host writes.
#define CP_EXTERN_VARIABLE extern __device__  // One that another image defines, or that lives on the host.

#define CP_INLINE_ __device__ inline __attribute__((always_inline))

// Indices. `d` is 0, 1 or 2 for x, y or z.

#define CP_PICK_(v) (__d == 0 ? v.x : __d == 1 ? v.y : v.z)
CP_INLINE_ uint32_t cp_thread_id(int __d) { return CP_PICK_(threadIdx); }  // Within the block.
CP_INLINE_ uint32_t cp_block_id(int __d) { return CP_PICK_(blockIdx); }
CP_INLINE_ uint32_t cp_block_size(int __d) { return CP_PICK_(blockDim); }  // In threads.
CP_INLINE_ uint32_t cp_grid_size(int __d) { return CP_PICK_(gridDim); }    // In blocks.
CP_INLINE_ uint64_t cp_global_id(int __d) {                                // It includes the launch's offset.
#ifdef __CP_SPIRV__
  return __spirv_BuiltInGlobalInvocationId(__d);
#else
  return static_cast<uint64_t>(cp_block_id(__d)) * cp_block_size(__d) + cp_thread_id(__d);
#endif
}
CP_INLINE_ uint64_t cp_global_size(int __d) {
  return static_cast<uint64_t>(cp_grid_size(__d)) * cp_block_size(__d);
}
#undef CP_PICK_

// The value that the build gives the specialization constant `id`, or else `otherwise`: a literal bool,
// integer, float or double. A device without CP_FEATURE_SPECIALIZATION refuses such a build, and so has
// `otherwise`.
#ifdef __CP_SPIRV__
#define cp_specialization_constant(id, otherwise) __spirv_SpecConstant(id, otherwise)
#else
#define cp_specialization_constant(id, otherwise) (otherwise)
#endif

// Synchronisation

// Waits for the block's threads, and makes their writes visible to each other.
CP_INLINE_ void cp_barrier() { __syncthreads(); }

// Order the caller's accesses as seen by its block, its device, or every device and the host.
CP_INLINE_ void cp_fence_block() { __threadfence_block(); }
CP_INLINE_ void cp_fence_device() { __threadfence(); }
CP_INLINE_ void cp_fence_system() { __threadfence_system(); }

// Atomics on 32- and 64-bit integers in global or shared memory; add also takes float and double. They are
// relaxed, hold across the device, and return the old value.

// `Bits` and `Ordered` are the types that the vendors' functions take.
#define CP_ATOMICS_(T, Bits, Ordered)                                                                     \
  CP_INLINE_ T cp_atomic_add(T* __p, T __value) { return (T)atomicAdd((Bits*)__p, (Bits)__value); }       \
  CP_INLINE_ T cp_atomic_min(T* __p, T __value) { return (T)atomicMin((Ordered*)__p, (Ordered)__value); } \
  CP_INLINE_ T cp_atomic_max(T* __p, T __value) { return (T)atomicMax((Ordered*)__p, (Ordered)__value); } \
  CP_INLINE_ T cp_atomic_exchange(T* __p, T __value) { return (T)atomicExch((Bits*)__p, (Bits)__value); } \
  CP_INLINE_ T cp_atomic_compare_exchange(T* __p, T __expected, T __desired) {                            \
    return (T)atomicCAS((Bits*)__p, (Bits)__expected, (Bits)__desired);                                   \
  }
CP_ATOMICS_(int, unsigned, int)
CP_ATOMICS_(unsigned, unsigned, unsigned)
CP_ATOMICS_(long, unsigned long long, long long)
CP_ATOMICS_(unsigned long, unsigned long long, unsigned long long)
CP_ATOMICS_(long long, unsigned long long, long long)
CP_ATOMICS_(unsigned long long, unsigned long long, unsigned long long)
#undef CP_ATOMICS_
CP_INLINE_ float cp_atomic_add(float* __p, float __value) { return atomicAdd(__p, __value); }
CP_INLINE_ double cp_atomic_add(double* __p, double __value) { return atomicAdd(__p, __value); }

// A thread whose cp_load_acquire reads what cp_store_release wrote also sees the writer's earlier writes.
// They take 32- and 64-bit integers, and hold across devices and the host.

#ifdef CP_PTX_
#define CP_ORDERED_(T, bits, reg)                                                                  \
  CP_INLINE_ T cp_load_acquire(const T* __p) {                                                     \
    T __value;                                                                                     \
    asm volatile("ld.acquire.sys.b" #bits " %0, [%1];" : "=" #reg(__value) : "l"(__p) : "memory"); \
    return __value;                                                                                \
  }                                                                                                \
  CP_INLINE_ void cp_store_release(T* __p, T __value) {                                            \
    asm volatile("st.release.sys.b" #bits " [%0], %1;" : : "l"(__p), #reg(__value) : "memory");    \
  }
#else
#define CP_ORDERED_(T, bits, reg)                                                               \
  CP_INLINE_ T cp_load_acquire(const T* __p) { return __atomic_load_n(__p, __ATOMIC_ACQUIRE); } \
  CP_INLINE_ void cp_store_release(T* __p, T __value) { __atomic_store_n(__p, __value, __ATOMIC_RELEASE); }
#endif
CP_ORDERED_(int, 32, r)
CP_ORDERED_(unsigned, 32, r)
CP_ORDERED_(long, 64, l)
CP_ORDERED_(unsigned long, 64, l)
CP_ORDERED_(long long, 64, l)
CP_ORDERED_(unsigned long long, 64, l)
#undef CP_ORDERED_

// A parameter of this type converts its argument to T, which only a pointer beside it decides.
template <class _T>
struct cp_type_ {
  typedef _T __type;
};
template <class _T>
using cp_same_ = typename cp_type_<_T>::__type;

#include <cp/kernel/accesses.h>
#include <cp/kernel/atomics.h>

#undef CP_INLINE_
#undef CP_PTX_
#undef CP_AMD_

#endif
