/* Which kind of compile this is, and CUDA's keywords for it.
 *
 * libcp's toolchains define one target macro: __CP_HOST__, __CP_NVIDIA__, __CP_AMD__ or __CP_SPIRV__. For a
 * whole file, with its host code, they and cpcc also define __CP_LANGUAGE_CUDA__ or __CP_LANGUAGE_HIP__. From
 * those follow:
 *
 *   __CP_KERNELS__      the file may have kernels. Otherwise it is plain C or C++, and the keywords mean
 * nothing.
 *   __CP_DEVICE_PASS__  the kernels are being compiled. Otherwise they are only parsed.
 *   __CP_BARE__         the file is device code alone, and gets no header of the C or C++ library unasked. */
#ifndef __CP_KEYWORDS_H__
#define __CP_KEYWORDS_H__

#if defined(__CP_HOST__) || defined(__CP_NVIDIA__) || defined(__CP_AMD__) || defined(__CP_SPIRV__)
#define __CP_DEVICE_PASS__ 1
#endif

/* Clang's own mode is CUDA for some passes and HIP for others. The program sees the language that it is
 * written in. */
#if defined(__CP_LANGUAGE_CUDA__)
#undef __HIP__
#undef __HIPCC__
#undef __HIP_DEVICE_COMPILE__
#undef __CUDA__
#define __CUDA__ 1
#define __CUDACC__ 1
#define __NVCC__ 1
#define __CUDACC_VER_MAJOR__ 13
#define __CUDACC_VER_MINOR__ 0
#define __CUDACC_VER_BUILD__ 0
#define __CUDACC_EXTENDED_LAMBDA__ 1
#define __CUDACC_RELAXED_CONSTEXPR__ 1
#if defined(__CP_DEVICE_PASS__) && !defined(__CP_NVIDIA__)
#undef __CUDA_ARCH__
#define __CUDA_ARCH__ 800
#endif
#elif defined(__CP_LANGUAGE_HIP__)
#undef __CUDA__
#undef __HIP__
#undef __HIPCC__
#undef __HIP_DEVICE_COMPILE__
#define __HIP__ 1
#define __HIPCC__ 1
#ifdef __CP_DEVICE_PASS__
#define __HIP_DEVICE_COMPILE__ 1
#endif
#ifndef __CP_NVIDIA__
#undef __CUDA_ARCH__
#endif
#elif defined(__CP_DEVICE_PASS__)
#define __CP_BARE__ 1
#if defined(__CUDA__) && !defined(__CUDACC__)
#define __CUDACC__ 1
#endif
#endif

#if defined(__CP_DEVICE_PASS__) || defined(__CP_LANGUAGE_CUDA__) || defined(__CP_LANGUAGE_HIP__)
#define __CP_KERNELS__ 1
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#else /* A target's header defines the last three for files with kernels. */
#define __global__
#define __device__
#define __host__
#define __shared__
#define __constant__
#define __managed__
#define __launch_bounds__(...)
#endif

#define __grid_constant__
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __inline_hint__ __inline__
#define __align__(n) __attribute__((aligned(n)))
#define __builtin_align__(n) __align__(n)

#endif
