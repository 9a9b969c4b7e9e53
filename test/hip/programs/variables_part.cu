// The second file of variables.cu. Its static variable has the same name as one there.
static __device__ int own = 2000;
__device__ int unused_by_kernels = 42;

__device__ int own_of_part() { return own; }
