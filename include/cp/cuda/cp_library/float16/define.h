// Defines a 16-bit floating-point type, its pair and their functions. <cuda_fp16.h> and <cuda_bf16.h> each
// include this once, after defining these macros:
//
//   __CP_ONE, __CP_TWO            the type and its pair, as __half and __half2
//   __CP_ONE_RAW, __CP_TWO_RAW    the plain structs with their bits
//   __CP_OTHER                    the other 16-bit type
//   __CP_NAME(before, after)      a function's name: __CP_NAME(__float2, _rn) is __float2half_rn
//   __CP_FORMAT                   a name for the class with the operations on bits
//   __CP_EXPONENT, __CP_PTX       the bits in the exponent, and the type's name in PTX
//
// Where the program has asked for it, they also define __CP_NO_CONVERSIONS, __CP_NO_OPERATORS or
// __CP_NO_PAIR_OPERATORS.
#pragma GCC system_header

#include "../../vector_types.h"

typedef struct __attribute__((__aligned__(2))) {
  unsigned short x;
} __CP_ONE_RAW;
typedef struct __attribute__((__aligned__(4))) {
  unsigned short x, y;
} __CP_TWO_RAW;

#ifdef __cplusplus
#include "portable.h"

namespace __cp_library {
struct __CP_FORMAT : __portable_float16<__CP_FORMAT, __CP_EXPONENT> {
#ifdef __CP_NVIDIA__
#include "nvidia.h"
#endif
};
}  // namespace __cp_library

// The operations on bits, and the ways between bits and values.
#define __CP_DO __cp_library::__CP_FORMAT
#define __CP_BITS(_Value) __cp_library::__bits_as<__cp_library::__one>(_Value)
#define __CP_BITS2(_Value) __cp_library::__bits_as<__cp_library::__two>(_Value)
#define __CP_AS_ONE(...) __cp_library::__bits_as<__CP_ONE>(__cp_library::__one(__VA_ARGS__))
#define __CP_AS_TWO(...) __cp_library::__bits_as<__CP_TWO>(__cp_library::__two(__VA_ARGS__))

#include "types.h"
// The rest use the types.
#include "arithmetic.h"
#include "conversions.h"
#ifdef __CP_KERNELS__
#include "device.h"
#endif

#undef __CP_DO
#undef __CP_BITS
#undef __CP_BITS2
#undef __CP_AS_ONE
#undef __CP_AS_TWO
#endif

#undef __CP_ONE
#undef __CP_TWO
#undef __CP_ONE_RAW
#undef __CP_TWO_RAW
#undef __CP_OTHER
#undef __CP_NAME
#undef __CP_FORMAT
#undef __CP_EXPONENT
#undef __CP_PTX
#undef __CP_NO_CONVERSIONS
#undef __CP_NO_OPERATORS
#undef __CP_NO_PAIR_OPERATORS
