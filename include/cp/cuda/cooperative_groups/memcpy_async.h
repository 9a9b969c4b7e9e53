// A copy that a group's threads share, and the waits for it.
#pragma once
#pragma GCC system_header

#include "../cooperative_groups.h"
#include "../cuda_pipeline_primitives.h"

#ifdef __CP_KERNELS__
namespace cooperative_groups {
namespace __cp {

template <class _Word, class _Group>
__CP_LIBRARY_DEVICE void __copy_words(const _Group& __group, void* __to, const void* __from, size_t __bytes) {
  for (size_t __i = __group.thread_rank(); __i < __bytes / sizeof(_Word); __i += __group.size()) {
#if __CP_LIBRARY_SM >= 800
    if (sizeof(_Word) >= 4 && __nvvm_isspacep_shared(__to) && __nvvm_isspacep_global(__from)) {
      __pipeline_memcpy_async((_Word*)__to + __i, (const _Word*)__from + __i, sizeof(_Word));
      continue;
    }
#endif
    ((_Word*)__to)[__i] = ((const _Word*)__from)[__i];
  }
}

}  // namespace __cp

template <class _Group, class _T, class _Size>
__CP_LIBRARY_DEVICE void memcpy_async(const _Group& __group, _T* __to, const _T* __from,
                                      const _Size& __bytes) {
  const size_t __low_bits = size_t(__to) | size_t(__from) | size_t(__bytes);
  if (__CP_LIBRARY_SM && __low_bits % 16 == 0) {
    __cp::__copy_words<uint4>(__group, __to, __from, __bytes);
  } else if (__low_bits % 4 == 0) {
    __cp::__copy_words<unsigned>(__group, __to, __from, __bytes);
  } else {
    __cp::__copy_words<char>(__group, __to, __from, __bytes);
  }
  __pipeline_commit();
}

// Copies as many elements as both sides have.
template <class _Group, class _T, class _ToCount, class _FromCount>
__CP_LIBRARY_DEVICE void memcpy_async(const _Group& __group, _T* __to, const _ToCount& __room,
                                      const _T* __from, const _FromCount& __available) {
  const size_t __elements = size_t(__room) < size_t(__available) ? size_t(__room) : size_t(__available);
  cooperative_groups::memcpy_async(__group, __to, __from, __elements * sizeof(_T));
}

// Waits for all but the group's last `_Pending` copies.
template <unsigned _Pending, class _Group>
__CP_LIBRARY_DEVICE void wait_prior(const _Group& __group) {
  __pipeline_wait_prior(_Pending);
  __group.sync();
}

template <class _Group>
__CP_LIBRARY_DEVICE void wait(const _Group& __group) {
  wait_prior<0>(__group);
}

}  // namespace cooperative_groups
#endif
