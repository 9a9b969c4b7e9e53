/* Complex numbers under CUDA's names: cuFloatComplex, cuCmulf, cuConj and so on. */
#ifndef CU_COMPLEX_H_
#define CU_COMPLEX_H_
#pragma GCC system_header

#include "cp_library/complex.h"

__CP_COMPLEX(cuC, cuComplex, cuFloatComplex, cuDoubleComplex)

#endif
