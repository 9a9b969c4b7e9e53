#include "gemm.cu"
