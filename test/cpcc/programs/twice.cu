// It has only a device function, so the host's linker sees no use for it.
extern __device__ int* offset;

__device__ int twice(int value) { return 2 * value + *offset; }
