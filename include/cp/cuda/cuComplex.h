/* Complex numbers under CUDA's names: cuFloatComplex, cuCmulf, cuConj and so on. */
#pragma once
#pragma GCC system_header

#include "cp_library/complex.h"

__CP_COMPLEX(cuC, cuComplex, cuFloatComplex, cuDoubleComplex)
