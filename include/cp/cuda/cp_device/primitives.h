// What the headers of all targets share, and what each must define. targets/none.h is the shortest example.
//
//   __constant__, __managed__, __launch_bounds__   the keywords whose attributes differ
//   __CP_READ_INDEX(sreg, axis)                    tid, ctaid, ntid or nctaid, along x, y or z
//   __CP_FLOAT(name), __CP_DOUBLE(name)            the target's own function for a name such as sin
//   __cp_fault                                     ends the kernel with a message
//   __cp_atomic, __cp_compare_exchange             relaxed atomics, which return the old value
//   __cp_shuffle, __cp_ballot and __cp_warp_*      warp functions, on 32 neighbouring threads
//
// And, as CUDA has them: __syncthreads, __syncthreads_count, the fences, printf, malloc, free, __trap,
// __nanosleep and clock64.
#pragma once
#pragma clang system_header

#define __CP_INLINE __device__ __forceinline__
#define __CP_BOTH __host__ __device__ __forceinline__

// Makes a function a template, so that it gives way to the program's own function of the same signature.
#define __CP_WEAK template <class = void>

// Defines a function for kernels, and a weak one for host code, where programs often have their own.
#define __CP_ALSO_ON_HOST(...) __CP_INLINE __VA_ARGS__ __CP_WEAK inline __VA_ARGS__

// Where NVIDIA has an instruction, or a function in its libdevice, that is faster than the portable code.
#ifdef __CP_NVIDIA__
#define __CP_NVIDIA_OR(native, ...) (native)
#else
#define __CP_NVIDIA_OR(native, ...) (__VA_ARGS__)
#endif

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
#define NULL __null

// `__type` is the second argument, and exists only if the first is true.
template <bool, class _R>
struct __cp_if {};
template <class _R>
struct __cp_if<true, _R> {
  typedef _R __type;
};

enum __cp_scope { __cp_scope_block, __cp_scope_device, __cp_scope_system };

// Add and exchange take float and double too. Increment and decrement wrap, as atomicInc and atomicDec do.
enum __cp_update {
  __cp_add,
  __cp_min,
  __cp_max,
  __cp_and,
  __cp_or,
  __cp_xor,
  __cp_exchange,
  __cp_increment,
  __cp_decrement
};

enum __cp_direction { __cp_indexed, __cp_up, __cp_down, __cp_butterfly };

// The lane that `lane` reads in a shuffle. As on a GPU, only the low five bits of the operand count.
template <__cp_direction _Direction>
__CP_INLINE unsigned __cp_source_lane(unsigned __lane, unsigned __operand, int __width) {
  const unsigned __last = __width - 1, __step = __operand % 32;
  if constexpr (_Direction == __cp_indexed) return (__lane & -__width) + (__operand & __last);
  if constexpr (_Direction == __cp_up) return (__lane & __last) >= __step ? __lane - __step : __lane;
  if constexpr (_Direction == __cp_down)
    return (__lane & __last) + __step < __width ? __lane + __step : __lane;
  return (__lane ^ __step) <= (__lane | __last) ? __lane ^ __step : __lane;
}

// What atomicInc or atomicDec writes where it read `old`.
template <__cp_update _Update>
__CP_INLINE unsigned __cp_wrapped(unsigned __old, unsigned __limit) {
  if constexpr (_Update == __cp_increment) return __old >= __limit ? 0 : __old + 1;
  return __old == 0 || __old > __limit ? __limit : __old - 1;
}
