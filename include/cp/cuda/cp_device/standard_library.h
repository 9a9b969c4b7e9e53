// Lets kernels call the C++ library's mathematics, and includes the standard headers that nvcc includes.
#pragma once
#pragma clang system_header

// Clang takes <cmath>'s constexpr functions to be for kernels too, unless it has already seen one that is.
namespace std {
#define __CP_IMPORT(name) using ::name, ::name##f;
__CP_UNARY_FUNCTIONS(__CP_IMPORT)
__CP_BINARY_FUNCTIONS(__CP_IMPORT)
// clang-format off
__CP_IMPORT(ilogb) __CP_IMPORT(lrint) __CP_IMPORT(lround) __CP_IMPORT(llrint) __CP_IMPORT(llround) __CP_IMPORT(fmin)
__CP_IMPORT(fmax) __CP_IMPORT(fma) __CP_IMPORT(ldexp) __CP_IMPORT(scalbn) __CP_IMPORT(scalbln) __CP_IMPORT(modf)
__CP_IMPORT(remquo) __CP_IMPORT(frexp) __CP_IMPORT(nan)
    // clang-format on
    using ::abs,
    ::isfinite, ::isinf, ::isnan, ::signbit;
}  // namespace std

#ifdef __CP_DEVICE_PASS__  // For an assert in host code, which this pass only parses.
__host__ __attribute__((noreturn)) void __cp_fault(const char*, const char*, unsigned);
#endif
#include <assert.h>

#ifndef __CP_BARE__
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cmath>
#include <cstdlib>
#include <new>
#include <utility>

// What clang calls to multiply and divide complex numbers.
#include <__clang_cuda_complex_builtins.h>

__CP_INLINE clock_t clock() { return clock64(); }
#endif
