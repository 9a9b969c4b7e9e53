// What the add-on headers share. Any C++11 compiler may read it.
#pragma once
#pragma GCC system_header

#include "../cp_device/keywords.h"

// Every function is inlined, because the host adapter can switch threads only in code that it can inline.
#ifdef __CP_KERNELS__
#define __CP_LIBRARY_DEVICE __device__ __inline__ __attribute__((__always_inline__, __nodebug__))
#define __CP_LIBRARY_BOTH __host__ __CP_LIBRARY_DEVICE
#else
#define __CP_LIBRARY_BOTH __inline__
#endif

// The compute capability, as in __CUDA_ARCH__, when the code is for an NVIDIA GPU; otherwise 0.
#ifdef __CP_NVIDIA__
#define __CP_LIBRARY_SM __CUDA_ARCH__
#else
#define __CP_LIBRARY_SM 0
#endif

#ifdef __cplusplus
namespace __cp_library {

template <class _To, class _From>
__CP_LIBRARY_BOTH _To __bits_as(const _From& __from) {
  static_assert(sizeof(_To) == sizeof(_From), "the types must have one size");
  _To __to;
  __builtin_memcpy((void*)&__to, &__from, sizeof __to);
  return __to;
}

template <bool _Condition, class _Then, class _Else>
struct __choose {
  typedef _Then __type;
};
template <class _Then, class _Else>
struct __choose<false, _Then, _Else> {
  typedef _Else __type;
};

}  // namespace __cp_library
#endif
