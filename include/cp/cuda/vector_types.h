/* CUDA's vector types and dim3, with NVIDIA's layouts. C and C++ compilers take this too. */
#ifndef __VECTOR_TYPES_H__
#define __VECTOR_TYPES_H__

#include <cp_device/keywords.h>

#ifdef __cplusplus
#define __CP_MAKER __host__ __device__ inline __attribute__((always_inline))
#else
#define __CP_MAKER static __inline__
#endif

/* clang-format off */
#define __CP_VECTOR_4(N, T, alignment)                     \
  typedef struct __align__(alignment) N { T x, y, z, w; } N; \
  __CP_MAKER N make_##N(T x, T y, T z, T w) { N __v = {x, y, z, w}; return __v; }
#define __CP_VECTORS(N, T)                                                       \
  typedef struct N##1 { T x; } N##1;                                             \
  typedef struct __align__(2 * sizeof(T)) N##2 { T x, y; } N##2;                 \
  typedef struct N##3 { T x, y, z; } N##3;                                       \
  __CP_MAKER N##1 make_##N##1(T x) { N##1 __v = {x}; return __v; }               \
  __CP_MAKER N##2 make_##N##2(T x, T y) { N##2 __v = {x, y}; return __v; }       \
  __CP_MAKER N##3 make_##N##3(T x, T y, T z) { N##3 __v = {x, y, z}; return __v; } \
  __CP_VECTOR_4(N##4, T, sizeof(T) < 4 ? 4 * sizeof(T) : 16)
#define __CP_WIDE_VECTORS(N, T) __CP_VECTORS(N, T) __CP_VECTOR_4(N##4_16a, T, 16) __CP_VECTOR_4(N##4_32a, T, 32)
__CP_VECTORS(char, signed char)
__CP_VECTORS(uchar, unsigned char)
__CP_VECTORS(short, short)
__CP_VECTORS(ushort, unsigned short)
__CP_VECTORS(int, int)
__CP_VECTORS(uint, unsigned)
__CP_VECTORS(float, float)
__CP_WIDE_VECTORS(long, long)
__CP_WIDE_VECTORS(ulong, unsigned long)
__CP_WIDE_VECTORS(longlong, long long)
__CP_WIDE_VECTORS(ulonglong, unsigned long long)
__CP_WIDE_VECTORS(double, double)
/* clang-format on */

typedef struct dim3 {
  unsigned x, y, z;
#ifdef __cplusplus
  __host__ __device__ constexpr dim3(unsigned __x = 1, unsigned __y = 1, unsigned __z = 1)
      : x(__x), y(__y), z(__z) {}
  __host__ __device__ constexpr dim3(uint3 __v) : x(__v.x), y(__v.y), z(__v.z) {}
  __host__ __device__ constexpr operator uint3() const { return uint3{x, y, z}; }
#endif
} dim3;

#endif
