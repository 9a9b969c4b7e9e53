// The primitives in cpcc's pass for host code. That pass only parses kernels, so nothing here needs a body.
#pragma once
#pragma clang system_header

#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((managed))
#define __launch_bounds__(...)

#define __CP_READ_INDEX(sreg, axis) 0
#define __CP_FLOAT(name) __builtin_##name##f
#define __CP_DOUBLE(name) __builtin_##name

__device__ void __syncthreads();
__device__ int __syncthreads_count(int);
__device__ void __threadfence_block();
__device__ void __threadfence();
__device__ void __threadfence_system();
__device__ __attribute__((noreturn)) void __trap();
__device__ void __nanosleep(unsigned);
__device__ long long clock64();

extern "C" {
__device__ int printf(const char*, ...);
__device__ void* malloc(size_t) noexcept;
__device__ void free(void*) noexcept;
// What the C library's assert calls.
__device__ __attribute__((noreturn)) void __assert_fail(const char*, const char*, unsigned,
                                                        const char*) noexcept;
}

template <__cp_update, __cp_scope, class _T>
__device__ _T __cp_atomic(_T*, _T);
template <__cp_scope, class _T>
__device__ _T __cp_compare_exchange(_T*, _T, _T);

// The first argument of each is the mask of lanes.
template <__cp_direction, class _Word>
__device__ _Word __cp_shuffle(unsigned, _Word, unsigned __operand, int __width);
__device__ unsigned __cp_ballot(unsigned, bool);
__device__ void __cp_warp_sync(unsigned);
__device__ unsigned __cp_warp_add(unsigned, unsigned);
__device__ unsigned __cp_warp_min(unsigned, unsigned);
__device__ unsigned __cp_warp_max(unsigned, unsigned);
__device__ unsigned __cp_warp_and(unsigned, unsigned);
__device__ unsigned __cp_warp_or(unsigned, unsigned);
__device__ unsigned __cp_warp_xor(unsigned, unsigned);
__device__ unsigned __cp_warp_match(unsigned, unsigned long);

__device__ unsigned __cp_warp_active();
__device__ unsigned __cp_lane();

// Only NVIDIA's target has these.
__device__ unsigned __isGlobal(const void*);
__device__ unsigned __isShared(const void*);
__device__ unsigned __isConstant(const void*);
__device__ unsigned __isLocal(const void*);
__device__ size_t __cvta_generic_to_global(const void*);
__device__ size_t __cvta_generic_to_shared(const void*);
