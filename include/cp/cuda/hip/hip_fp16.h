// HIP's half is CUDA's.
#pragma once
#include <cuda_fp16.h>
