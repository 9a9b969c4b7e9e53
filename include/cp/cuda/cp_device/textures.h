// Reads of texture objects. Only NVIDIA's target has them; on the others a use is an error at its line.
#pragma once
#pragma clang system_header

#if defined(__CP_NVIDIA__)
#define __CP_TEXTURE(name, shape, place, parameters, ...)                                             \
  template <class _T>                                                                                 \
  __CP_INLINE _T name(unsigned long long __texture, __CP_UNWRAP parameters) {                         \
    typedef decltype(__cp_first(_T())) _Channel;                                                      \
    static_assert(sizeof(_Channel) <= 4, "a texture's channels have at most 32 bits");                \
    unsigned __words[4];                                                                              \
    if constexpr (__is_floating_point(_Channel))                                                      \
      __CP_TEX(shape, "f32", place, __VA_ARGS__);                                                     \
    else if constexpr (_Channel(-1) < 0)                                                              \
      __CP_TEX(shape, "s32", place, __VA_ARGS__);                                                     \
    else                                                                                              \
      __CP_TEX(shape, "u32", place, __VA_ARGS__);                                                     \
    _Channel __channels[sizeof(_T) / sizeof(_Channel)];                                               \
    const unsigned* __word = __words;                                                                 \
    for (_Channel & __channel : __channels) __builtin_memcpy(&__channel, __word++, sizeof __channel); \
    return __builtin_bit_cast(_T, __channels);                                                        \
  }                                                                                                   \
  template <class _T, class... _Place>                                                                \
  __CP_INLINE void name(_T* __result, unsigned long long __texture, _Place... __place) {              \
    *__result = name<_T>(__texture, __place...);                                                      \
  }
#define __CP_UNWRAP(...) __VA_ARGS__
#define __CP_TEX(shape, type, place, ...)                                               \
  asm volatile("tex." shape ".v4." type place                                           \
               : "=r"(__words[0]), "=r"(__words[1]), "=r"(__words[2]), "=r"(__words[3]) \
               : "l"(__texture), __VA_ARGS__)

// A vector's first channel, or a number itself.
template <class _T>
__device__ auto __cp_first(_T __texel) -> decltype(__texel.x);
template <class _T>
__device__ typename __cp_if<__is_arithmetic(_T), _T>::__type __cp_first(_T);

#else
#ifdef __CP_DEVICE_PASS__
#define __CP_TEXTURE_USE __attribute__((unavailable("only NVIDIA's GPUs have textures in libcp")))
#else
#define __CP_TEXTURE_USE
#endif
#define __CP_TEXTURE(name, ...)                                       \
  template <class _T, class... _Place>                                \
  __CP_TEXTURE_USE __device__ _T name(unsigned long long, _Place...); \
  template <class _T, class... _Place>                                \
  __CP_TEXTURE_USE __device__ void name(_T*, unsigned long long, _Place...);
#endif

// clang-format off
#define __CP_AT(type, coordinates) "." type " {%0, %1, %2, %3}, [%4, {" coordinates "}];"
__CP_TEXTURE(tex1Dfetch, "1d", __CP_AT("s32", "%5"), (int x), "r"(x));
__CP_TEXTURE(tex1D, "1d", __CP_AT("f32", "%5"), (float x), "f"(x));
__CP_TEXTURE(tex2D, "2d", __CP_AT("f32", "%5, %6"), (float x, float y), "f"(x), "f"(y));
__CP_TEXTURE(tex3D, "3d", __CP_AT("f32", "%5, %6, %7, %7"), (float x, float y, float z), "f"(x), "f"(y), "f"(z));
__CP_TEXTURE(tex1DLayered, "a1d", __CP_AT("f32", "%6, %5"), (float x, int __layer), "f"(x), "r"(__layer));
__CP_TEXTURE(tex2DLayered, "a2d", __CP_AT("f32", "%7, %5, %6, %6"), (float x, float y, int __layer), "f"(x), "f"(y), "r"(__layer));
// clang-format on
