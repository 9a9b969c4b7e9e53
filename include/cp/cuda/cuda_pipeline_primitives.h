// Copies from global to shared memory that a thread starts, and later waits for. They are asynchronous from
// sm_80 on. Elsewhere a copy is complete when it returns, which leaves nothing to wait for.
#pragma once
#pragma GCC system_header

#include "cp_library/common.h"

#ifdef __CP_KERNELS__
namespace __cp_library {

template <unsigned _Size>
__CP_LIBRARY_DEVICE void __start_copy(void* __to, const void* __from, unsigned __zeros) {
#if __CP_LIBRARY_SM >= 800
  const unsigned __shared = (unsigned long)(__attribute__((address_space(3))) void*)__to;
  if constexpr (_Size == 16) {
    __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(__shared), "l"(__from),
                     "r"(_Size - __zeros)
                     : "memory");
  } else {
    __asm__ volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(__shared), "l"(__from),
                     "r"(_Size - __zeros), "n"(_Size)
                     : "memory");
  }
#else
  if (__zeros == 0) {
    for (unsigned __i = 0; __i < _Size / 4; ++__i) ((unsigned*)__to)[__i] = ((const unsigned*)__from)[__i];
  } else {
    for (unsigned __i = 0; __i < _Size; ++__i)
      ((char*)__to)[__i] = __i < _Size - __zeros ? ((const char*)__from)[__i] : 0;
  }
#endif
}

// The instruction takes a constant, and waiting for more batches than were asked for is harmless.
template <unsigned _Most>
__CP_LIBRARY_DEVICE void __await_copies(unsigned long __pending) {
#if __CP_LIBRARY_SM >= 800
  if constexpr (_Most > 0) {
    if (__pending < _Most) return __await_copies<_Most - 1>(__pending);
  }
  __asm__ volatile("cp.async.wait_group %0;" ::"n"(_Most) : "memory");
#endif
}

}  // namespace __cp_library

// `__size` is 4, 8 or 16, and both addresses are multiples of it. The last `__zeros` bytes are cleared, not
// read.
__CP_LIBRARY_DEVICE void __pipeline_memcpy_async(void* __to, const void* __from, unsigned long __size,
                                                 unsigned long __zeros = 0) {
  switch (__size) {
    case 4:
      return __cp_library::__start_copy<4>(__to, __from, __zeros);
    case 8:
      return __cp_library::__start_copy<8>(__to, __from, __zeros);
    case 16:
      return __cp_library::__start_copy<16>(__to, __from, __zeros);
    default:
      __trap();
  }
}

// Makes a batch of the copies that the thread has started since the last one.
__CP_LIBRARY_DEVICE void __pipeline_commit() {
#if __CP_LIBRARY_SM >= 800
  __asm__ volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Waits for all but the last `__pending` batches.
__CP_LIBRARY_DEVICE void __pipeline_wait_prior(unsigned long __pending) {
  __cp_library::__await_copies<8>(__pending);
}
#endif
