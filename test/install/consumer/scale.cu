#ifdef __CUDA_ARCH__
#include "factor.h"
#else
#define FACTOR 0
#endif

__device__ int scale(int value) { return value * FACTOR; }
