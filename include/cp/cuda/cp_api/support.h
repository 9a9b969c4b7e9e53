/* What clang needs declared to compile <<<...>>>, and what the overloads call. Programs use none of it by name. */
#ifndef __CP_API_SUPPORT_H
#define __CP_API_SUPPORT_H

#include <stddef.h>

#include "../vector_types.h"

#ifdef __cplusplus
#pragma GCC visibility push(default)

/* The block size with the highest occupancy, and the grid that fills the device with it. A block's dynamic shared
 * memory is __shared_bytes_for(__data, threads) if that function is given, and otherwise __shared_bytes. */
extern "C" int __cpSuggestBlockSize(int* __blocks, int* __threads, const void* __function, size_t __shared_bytes,
    size_t (*__shared_bytes_for)(void*, int), void* __data, int __most_threads);

/* The type of a vector's channels, or of a number itself. They are only declared. */
extern "C++" {
template <class _T>
__typeof__(((_T*)0)->x) __cp_channel(_T*);
template <class _T>
__typeof__(_T(_T() * 1.0)) __cp_channel(const _T*);
}

#ifdef __clang__
/* Clang picks one of these by its mode. The first is never defined: only device passes pick it. */
extern "C" int cudaConfigureCall(dim3 __grid_size, dim3 __block_size, size_t __shared_bytes = 0, void* __stream = 0);
extern "C" int __cudaPushCallConfiguration(dim3 __grid_size, dim3 __block_size, size_t __shared_bytes = 0, void* __stream = 0);
extern "C" int __hipPushCallConfiguration(dim3 __grid_size, dim3 __block_size, size_t __shared_bytes = 0, void* __stream = 0);

/* CUDA's host code is compiled in HIP mode too. Clang takes only the types of the parameters from these, and calls
 * the C function of that name. Their own type keeps them apart from HIP's declaration. */
struct __cp_argument;
int hipLaunchKernel(const void*, dim3, dim3, __cp_argument**, size_t, void*);
int hipLaunchKernel_spt(const void*, dim3, dim3, __cp_argument**, size_t, void*);
#endif

#pragma GCC visibility pop
#endif

#endif
