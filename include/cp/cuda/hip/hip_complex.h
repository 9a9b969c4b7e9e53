/* Complex numbers under HIP's names: hipFloatComplex, hipCmulf, hipConj and so on. */
#pragma once
#pragma GCC system_header

#include <cp_library/complex.h>

__CP_COMPLEX(hipC, hipComplex, hipFloatComplex, hipDoubleComplex)

static __CP_LIBRARY_BOTH float hipCsqabsf(float2 __a) { return __a.x * __a.x + __a.y * __a.y; }
static __CP_LIBRARY_BOTH double hipCsqabs(double2 __a) { return __a.x * __a.x + __a.y * __a.y; }
