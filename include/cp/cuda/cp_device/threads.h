// A thread's indices, and the barriers that combine a predicate.
#pragma once
#pragma clang system_header

#define __CP_AXIS(sreg, axis)                         \
  __declspec(property(get = __##axis)) unsigned axis; \
  static __CP_INLINE unsigned __##axis() { return __CP_READ_INDEX(sreg, axis); }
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

#ifdef __CP_BARE__  // Such a build keeps every variable, and would list this one among the program's.
enum : int { warpSize = 32 };
#else
inline constexpr int warpSize = 32;
#endif

__CP_INLINE int __syncthreads_or(int __predicate) { return __syncthreads_count(__predicate) != 0; }
__CP_INLINE int __syncthreads_and(int __predicate) { return __syncthreads_count(!__predicate) == 0; }
