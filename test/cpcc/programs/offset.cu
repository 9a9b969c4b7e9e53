static __device__ int own = 2;

__device__ int* offset = &own;
