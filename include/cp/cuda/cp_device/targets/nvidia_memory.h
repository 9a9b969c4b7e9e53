// Accesses with a cache hint on NVIDIA's GPUs. A value moves in the widest words that its alignment allows.
#pragma once
#pragma clang system_header

template <int _Bytes>
struct __cp_word {
  typedef unsigned __type __attribute__((ext_vector_type(_Bytes < 16 ? 2 : 4)));
};
template <>
struct __cp_word<4> {
  typedef unsigned __type;
};
template <>
struct __cp_word<2> {
  typedef unsigned short __type;
};
template <>
struct __cp_word<1> {
  typedef unsigned char __type;
};
template <class _T>
using __cp_word_of = typename __cp_word<alignof(_T) < 16 ? alignof(_T) : 16>::__type;

// Defines the load `name` on `move`, which loads one word.
#define __CP_LOAD_BY_WORDS(name, move)                               \
  template <class _T>                                                \
  __CP_INLINE _T name(const _T* __p) {                               \
    __cp_word_of<_T> __words[sizeof(_T) / sizeof(__cp_word_of<_T>)]; \
    const __cp_word_of<_T>* __at = (const __cp_word_of<_T>*)__p;     \
    for (auto& __word : __words) __word = move(__at++);              \
    return __builtin_bit_cast(_T, __words);                          \
  }

// clang-format off
template <class _Word>
__CP_INLINE _Word __cp_load_read_only(const _Word* __p) {
  if constexpr (sizeof(_Word) == 1) return __nvvm_ldg_uc(__p);
  else if constexpr (sizeof(_Word) == 2) return __nvvm_ldg_us(__p);
  else if constexpr (sizeof(_Word) == 4) return __nvvm_ldg_ui(__p);
  else if constexpr (sizeof(_Word) == 8) return __nvvm_ldg_ui2(__p);
  else return __nvvm_ldg_ui4(__p);
}
__CP_LOAD_BY_WORDS(__ldg, __cp_load_read_only);

#define __CP_FRESH_LOAD __CP_LOAD
#define __CP_LOAD(hint)                                                                                     \
  template <class _Word>                                                                                     \
  __CP_INLINE _Word __cp_load_##hint(const _Word* __p) {                                                        \
    unsigned __a, __b, __c, __d;                                                                                    \
    if constexpr (sizeof(_Word) <= 4) {                                                                      \
      asm volatile("ld.global." #hint ".u%2 %0, [%1];" : "=r"(__a) : "l"(__p), "n"(8 * sizeof(_Word)) : "memory"); \
      return __a;                                                                                             \
    } else if constexpr (sizeof(_Word) == 8) {                                                               \
      asm volatile("ld.global." #hint ".v2.u32 {%0, %1}, [%2];" : "=r"(__a), "=r"(__b) : "l"(__p) : "memory");    \
      return _Word{__a, __b};                                                                                    \
    } else {                                                                                                \
      asm volatile("ld.global." #hint ".v4.u32 {%0, %1, %2, %3}, [%4];"                                     \
                   : "=r"(__a), "=r"(__b), "=r"(__c), "=r"(__d) : "l"(__p) : "memory");                               \
      return _Word{__a, __b, __c, __d};                                                                              \
    }                                                                                                       \
  }                                                                                                         \
  __CP_LOAD_BY_WORDS(__ld##hint, __cp_load_##hint)

#define __CP_STORE(hint)                                                                                    \
  template <class _T>                                                                                        \
  __CP_INLINE void __st##hint(_T* __p, typename __cp_if<true, _T>::__type __value) {                                \
    for (size_t __at = 0; __at < sizeof __value; __at += sizeof(__cp_word_of<_T>)) {                                 \
      __cp_word_of<_T> __word;                                                                                 \
      __builtin_memcpy(&__word, (const char*)&__value + __at, sizeof __word);                                       \
      char* const __to = (char*)__p + __at;                                                                       \
      if constexpr (sizeof __word <= 4)                                                                       \
        asm volatile("st.global." #hint ".u%2 [%0], %1;" : : "l"(__to), "r"(unsigned(__word)), "n"(8 * sizeof __word) : "memory"); \
      else if constexpr (sizeof __word == 8)                                                                  \
        asm volatile("st.global." #hint ".v2.u32 [%0], {%1, %2};" : : "l"(__to), "r"(__word.x), "r"(__word.y) : "memory"); \
      else                                                                                                  \
        asm volatile("st.global." #hint ".v4.u32 [%0], {%1, %2, %3, %4};"                                   \
                     : : "l"(__to), "r"(__word.x), "r"(__word.y), "r"(__word.z), "r"(__word.w) : "memory");           \
    }                                                                                                       \
  }
// clang-format on
