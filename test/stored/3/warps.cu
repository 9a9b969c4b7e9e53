// What warps.bundle was built from, with -march=x86-64 and -G. Version 3 is of the host's code alone, and
// adds fibers, whose threads pause inside the functions that they call.
__device__ int from_neighbour(int value) { return __shfl_xor_sync(~0u, value, 1); }

extern "C" __global__ void warps(int* out) {
  __shared__ int base;
  if (threadIdx.x == 63) base = 800;
  __syncthreads();
  out[threadIdx.x] = from_neighbour(threadIdx.x) + base;
}
