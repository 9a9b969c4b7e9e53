// Part of <cp/kernel.h>: loads and stores that carry a policy, also between the ranks of a symmetric heap.
#ifndef CP_KERNEL_H
#error "include <cp/kernel.h> instead"
#endif

#include <cp/heap_type.h>

// The flags are those of <cp/cp.h>, which a file may include too wherever it can be compiled.
#if !defined(__CUDACC_RTC__) && !defined(__HIPCC_RTC__)
#if __has_include(<cp/cp.h>)
#include <cp/cp.h>
#endif
#endif
#ifndef CP_CP_H
typedef uint32_t cp_access_flags_t;
enum {
  CP_ACCESS_CACHED = 0x1,
  CP_ACCESS_STREAM = 0x2,
  CP_ACCESS_KEEP = 0x4,
  CP_ACCESS_BYPASS_L1 = 0x8,
  CP_ACCESS_BYPASS_L2 = 0x10,
  CP_ACCESS_WRITE_THROUGH = 0x20,
  CP_ACCESS_VOLATILE = 0x40,
  CP_ACCESS_BEST_EFFORT = 0x80
};
#endif

// An access with a policy is marked by a call of a function that nothing defines. libcp's build turns it into
// the target's instruction, and any other build fails to link, so the policy cannot be dropped. The flags are
// part of the function's name, where no optimiser can make a run-time value of them.

#ifdef CP_PTX_

struct __attribute__((aligned(16))) cp_16_bytes_ {
  uint64_t __low, __high;
};

// `flags` and `address` are numbers of operands.
#define CP_MARKED_(flags, address, access)                  \
  "{ .reg .b64 cp_at; cvta.to.global.u64 cp_at, %" #address \
  "; .extern .func needs_libcp_for_policy_%" #flags         \
  "(); "                                                    \
  "call needs_libcp_for_policy_%" #flags "; " access "; }"

template <cp_access_flags_t _Flags, class _Word>
CP_INLINE_ _Word cp_load_needs_libcp_for_policy(const _Word* __p) {
  if constexpr (sizeof(_Word) < 8) {
    uint32_t __word;
    asm volatile(CP_MARKED_(1, 2, "ld.global.u%3 %0, [cp_at]")
                 : "=r"(__word)
                 : "n"(_Flags), "l"(__p), "n"(8 * (int)sizeof(_Word))
                 : "memory");
    return (_Word)__word;
  } else {
    _Word __word;
    if constexpr (sizeof __word == 8) {
      asm volatile(CP_MARKED_(1, 2, "ld.global.u64 %0, [cp_at]")
                   : "=l"(__word)
                   : "n"(_Flags), "l"(__p)
                   : "memory");
    } else {
      asm volatile(CP_MARKED_(2, 3, "ld.global.v2.u64 {%0, %1}, [cp_at]")
                   : "=l"(__word.__low), "=l"(__word.__high)
                   : "n"(_Flags), "l"(__p)
                   : "memory");
    }
    return __word;
  }
}

template <cp_access_flags_t _Flags, class _Word>
CP_INLINE_ void cp_store_needs_libcp_for_policy(_Word* __p, _Word __word) {
  if constexpr (sizeof __word < 8) {
    asm volatile(CP_MARKED_(0, 1, "st.global.u%3 [cp_at], %2")
                 :
                 : "n"(_Flags), "l"(__p), "r"((uint32_t)__word), "n"(8 * (int)sizeof __word)
                 : "memory");
  } else if constexpr (sizeof __word == 8) {
    asm volatile(CP_MARKED_(0, 1, "st.global.u64 [cp_at], %2")
                 :
                 : "n"(_Flags), "l"(__p), "l"(__word)
                 : "memory");
  } else {
    asm volatile(CP_MARKED_(0, 1, "st.global.v2.u64 [cp_at], {%2, %3}")
                 :
                 : "n"(_Flags), "l"(__p), "l"(__word.__low), "l"(__word.__high)
                 : "memory");
  }
}
#undef CP_MARKED_
#define CP_IN_GLOBAL_(T) T*

#else

typedef uint32_t cp_16_bytes_ __attribute__((ext_vector_type(4)));

// AMD's instructions for global memory are faster than those for any memory.
#ifdef CP_AMD_
#define CP_IN_GLOBAL_(T) __attribute__((address_space(1))) T*
#else
#define CP_IN_GLOBAL_(T) T*
#endif

template <cp_access_flags_t _Flags, class _Word>
__device__ _Word cp_load_needs_libcp_for_policy(CP_IN_GLOBAL_(const _Word) __p) noexcept;
template <cp_access_flags_t _Flags, class _Word>
__device__ void cp_store_needs_libcp_for_policy(CP_IN_GLOBAL_(_Word) __p, _Word __word) noexcept;

#endif

template <int _Bytes>
struct cp_word_ {
  typedef cp_16_bytes_ __type;
};
template <>
struct cp_word_<8> {
  typedef uint64_t __type;
};
template <>
struct cp_word_<4> {
  typedef uint32_t __type;
};
template <>
struct cp_word_<2> {
  typedef uint16_t __type;
};
template <>
struct cp_word_<1> {
  typedef uint8_t __type;
};

// A value as the widest words that its alignment allows. There is one, unless it is less aligned than its
// size.
template <class _T>
union cp_words_ {
  static_assert(__is_trivially_copyable(_T) && sizeof(_T) <= 16 && (sizeof(_T) & (sizeof(_T) - 1)) == 0,
                "an access with a policy moves a trivially copyable type of 1, 2, 4, 8 or 16 bytes");
  typedef typename cp_word_<alignof(_T)>::__type _Word;
  enum { __count = sizeof(_T) / sizeof(_Word) };

  CP_INLINE_ cp_words_() {}
  CP_INLINE_ cp_words_(const _T& __given) : __value(__given) {}

  _T __value;
  _Word __words[__count];
};

// `Flags` are CP_ACCESS_ flags. With any, `p` must point to global memory. With none, the access is an
// ordinary one, which an operand's policy reaches.

template <cp_access_flags_t _Flags = 0, class _T>
CP_INLINE_ _T cp_load(const _T* __p) {
  if constexpr ((_Flags | CP_ACCESS_BEST_EFFORT) == CP_ACCESS_BEST_EFFORT) {
    return *__p;
  } else {
    typedef typename cp_words_<_T>::_Word _Word;
    cp_words_<_T> __data;
#pragma unroll
    for (int __i = 0; __i < cp_words_<_T>::__count; ++__i)
      __data.__words[__i] =
          cp_load_needs_libcp_for_policy<_Flags, _Word>((CP_IN_GLOBAL_(const _Word))__p + __i);
    return __data.__value;
  }
}

template <cp_access_flags_t _Flags = 0, class _T>
CP_INLINE_ void cp_store(_T* __p, cp_same_<_T> __value) {
  if constexpr ((_Flags | CP_ACCESS_BEST_EFFORT) == CP_ACCESS_BEST_EFFORT) {
    *__p = __value;
  } else {
    typedef typename cp_words_<_T>::_Word _Word;
    const cp_words_<_T> __data(__value);
#pragma unroll
    for (int __i = 0; __i < cp_words_<_T>::__count; ++__i)
      cp_store_needs_libcp_for_policy<_Flags, _Word>((CP_IN_GLOBAL_(_Word))__p + __i, __data.__words[__i]);
  }
}

// The symmetric heap. A pointer that comes with a rank points into the caller's own heap, and stands for the
// same place in that rank's. The caller's own rank is one like any other.

template <class _T>
CP_INLINE_ _T* cp_translate(const cp_heap_t& __heap, _T* __p, uint32_t rank) {
  return (_T*)(CP_IN_GLOBAL_(_T))(__heap.bases[rank] + ((uint64_t)__p - __heap.bases[__heap.rank]));
}
#undef CP_IN_GLOBAL_

template <cp_access_flags_t _Flags = 0, class _T>
CP_INLINE_ _T cp_load(const cp_heap_t& __heap, const _T* __p, uint32_t rank) {
  return cp_load<_Flags>(cp_translate(__heap, __p, rank));
}

template <cp_access_flags_t _Flags = 0, class _T>
CP_INLINE_ void cp_store(const cp_heap_t& __heap, _T* __p, uint32_t rank, cp_same_<_T> __value) {
  cp_store<_Flags>(cp_translate(__heap, __p, rank), __value);
}

template <cp_access_flags_t _Loads = 0, cp_access_flags_t _Stores = 0, class _T>
CP_INLINE_ void cp_get(const cp_heap_t& __heap, _T* __local_destination, const _T* __source, uint32_t rank) {
  cp_store<_Stores>(__local_destination, cp_load<_Loads>(__heap, __source, rank));
}

template <cp_access_flags_t _Loads = 0, cp_access_flags_t _Stores = 0, class _T>
CP_INLINE_ void cp_put(const cp_heap_t& __heap, _T* __destination, uint32_t rank, const _T* __local_source) {
  cp_store<_Stores>(__heap, __destination, rank, cp_load<_Loads>(__local_source));
}

template <cp_access_flags_t _Loads = 0, cp_access_flags_t _Stores = 0, class _T>
CP_INLINE_ void cp_copy(const cp_heap_t& __heap, _T* __destination, uint32_t __to_rank, const _T* __source,
                        uint32_t __from_rank) {
  cp_store<_Stores>(__heap, __destination, __to_rank, cp_load<_Loads>(__heap, __source, __from_rank));
}
