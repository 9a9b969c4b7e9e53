/* The vector types, and in C++ their operators. */
#include "../vector_types.h"
#ifdef __cplusplus
#include <cp_library/vector_operators.h>
#endif
