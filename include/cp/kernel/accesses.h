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
  uint64_t low, high;
};

// `flags` and `address` are numbers of operands.
#define CP_MARKED_(flags, address, access)                  \
  "{ .reg .b64 cp_at; cvta.to.global.u64 cp_at, %" #address \
  "; .extern .func needs_libcp_for_policy_%" #flags         \
  "(); "                                                    \
  "call needs_libcp_for_policy_%" #flags "; " access "; }"

template <cp_access_flags_t Flags, class Word>
CP_INLINE_ Word cp_load_needs_libcp_for_policy(const Word* p) {
  if constexpr (sizeof(Word) < 8) {
    uint32_t word;
    asm volatile(CP_MARKED_(1, 2, "ld.global.u%3 %0, [cp_at]")
                 : "=r"(word)
                 : "n"(Flags), "l"(p), "n"(8 * (int)sizeof(Word))
                 : "memory");
    return (Word)word;
  } else {
    Word word;
    if constexpr (sizeof word == 8) {
      asm volatile(CP_MARKED_(1, 2, "ld.global.u64 %0, [cp_at]")
                   : "=l"(word)
                   : "n"(Flags), "l"(p)
                   : "memory");
    } else {
      asm volatile(CP_MARKED_(2, 3, "ld.global.v2.u64 {%0, %1}, [cp_at]")
                   : "=l"(word.low), "=l"(word.high)
                   : "n"(Flags), "l"(p)
                   : "memory");
    }
    return word;
  }
}

template <cp_access_flags_t Flags, class Word>
CP_INLINE_ void cp_store_needs_libcp_for_policy(Word* p, Word word) {
  if constexpr (sizeof word < 8) {
    asm volatile(CP_MARKED_(0, 1, "st.global.u%3 [cp_at], %2")
                 :
                 : "n"(Flags), "l"(p), "r"((uint32_t)word), "n"(8 * (int)sizeof word)
                 : "memory");
  } else if constexpr (sizeof word == 8) {
    asm volatile(CP_MARKED_(0, 1, "st.global.u64 [cp_at], %2") : : "n"(Flags), "l"(p), "l"(word) : "memory");
  } else {
    asm volatile(CP_MARKED_(0, 1, "st.global.v2.u64 [cp_at], {%2, %3}")
                 :
                 : "n"(Flags), "l"(p), "l"(word.low), "l"(word.high)
                 : "memory");
  }
}
#undef CP_MARKED_
#define CP_IN_GLOBAL_(T) T*

#else

typedef uint32_t cp_16_bytes_ __attribute__((ext_vector_type(4)));

// AMD's instructions for global memory are faster than those for any memory.
#ifdef __AMDGCN__
#define CP_IN_GLOBAL_(T) __attribute__((address_space(1))) T*
#else
#define CP_IN_GLOBAL_(T) T*
#endif

template <cp_access_flags_t Flags, class Word>
__device__ Word cp_load_needs_libcp_for_policy(CP_IN_GLOBAL_(const Word) p) noexcept;
template <cp_access_flags_t Flags, class Word>
__device__ void cp_store_needs_libcp_for_policy(CP_IN_GLOBAL_(Word) p, Word word) noexcept;

#endif

template <int Bytes>
struct cp_word_ {
  typedef cp_16_bytes_ type;
};
template <>
struct cp_word_<8> {
  typedef uint64_t type;
};
template <>
struct cp_word_<4> {
  typedef uint32_t type;
};
template <>
struct cp_word_<2> {
  typedef uint16_t type;
};
template <>
struct cp_word_<1> {
  typedef uint8_t type;
};

// A value as the widest words that its alignment allows. There is one, unless it is less aligned than its
// size.
template <class T>
union cp_words_ {
  static_assert(__is_trivially_copyable(T) && sizeof(T) <= 16 && (sizeof(T) & (sizeof(T) - 1)) == 0,
                "an access with a policy moves a trivially copyable type of 1, 2, 4, 8 or 16 bytes");
  typedef typename cp_word_<alignof(T)>::type Word;
  enum { count = sizeof(T) / sizeof(Word) };

  CP_INLINE_ cp_words_() {}
  CP_INLINE_ cp_words_(const T& given) : value(given) {}

  T value;
  Word words[count];
};

// `Flags` are CP_ACCESS_ flags. With any, `p` must point to global memory. With none, the access is an
// ordinary one, which an operand's policy reaches.

template <cp_access_flags_t Flags = 0, class T>
CP_INLINE_ T cp_load(const T* p) {
  if constexpr ((Flags | CP_ACCESS_BEST_EFFORT) == CP_ACCESS_BEST_EFFORT) {
    return *p;
  } else {
    typedef typename cp_words_<T>::Word Word;
    cp_words_<T> data;
#pragma unroll
    for (int i = 0; i < cp_words_<T>::count; ++i)
      data.words[i] = cp_load_needs_libcp_for_policy<Flags, Word>((CP_IN_GLOBAL_(const Word))p + i);
    return data.value;
  }
}

template <cp_access_flags_t Flags = 0, class T>
CP_INLINE_ void cp_store(T* p, cp_same_<T> value) {
  if constexpr ((Flags | CP_ACCESS_BEST_EFFORT) == CP_ACCESS_BEST_EFFORT) {
    *p = value;
  } else {
    typedef typename cp_words_<T>::Word Word;
    const cp_words_<T> data(value);
#pragma unroll
    for (int i = 0; i < cp_words_<T>::count; ++i)
      cp_store_needs_libcp_for_policy<Flags, Word>((CP_IN_GLOBAL_(Word))p + i, data.words[i]);
  }
}

// The symmetric heap. A pointer that comes with a rank points into the caller's own heap, and stands for the
// same place in that rank's. The caller's own rank is one like any other.

template <class T>
CP_INLINE_ T* cp_translate(const cp_heap_t& heap, T* p, uint32_t rank) {
  return (T*)(CP_IN_GLOBAL_(T))(heap.bases[rank] + ((uint64_t)p - heap.bases[heap.rank]));
}
#undef CP_IN_GLOBAL_

template <cp_access_flags_t Flags = 0, class T>
CP_INLINE_ T cp_load(const cp_heap_t& heap, const T* p, uint32_t rank) {
  return cp_load<Flags>(cp_translate(heap, p, rank));
}

template <cp_access_flags_t Flags = 0, class T>
CP_INLINE_ void cp_store(const cp_heap_t& heap, T* p, uint32_t rank, cp_same_<T> value) {
  cp_store<Flags>(cp_translate(heap, p, rank), value);
}

template <cp_access_flags_t Loads = 0, cp_access_flags_t Stores = 0, class T>
CP_INLINE_ void cp_get(const cp_heap_t& heap, T* local_destination, const T* source, uint32_t rank) {
  cp_store<Stores>(local_destination, cp_load<Loads>(heap, source, rank));
}

template <cp_access_flags_t Loads = 0, cp_access_flags_t Stores = 0, class T>
CP_INLINE_ void cp_put(const cp_heap_t& heap, T* destination, uint32_t rank, const T* local_source) {
  cp_store<Stores>(heap, destination, rank, cp_load<Loads>(local_source));
}

template <cp_access_flags_t Loads = 0, cp_access_flags_t Stores = 0, class T>
CP_INLINE_ void cp_copy(const cp_heap_t& heap, T* destination, uint32_t to_rank, const T* source,
                        uint32_t from_rank) {
  cp_store<Stores>(heap, destination, to_rank, cp_load<Loads>(heap, source, from_rank));
}
