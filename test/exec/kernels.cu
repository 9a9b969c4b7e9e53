// The kernels of app.cpp. A step builds on the last, so one launch too many or too few shows in the result.
__constant__ unsigned increment;
__device__ unsigned launches;

extern "C" __global__ void step(const unsigned* in, unsigned* out) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = out[i] * 3 + in[i] + increment;
  if (i == 0) atomicAdd(&launches, 1);
}

extern "C" __global__ void other(unsigned* out) {
  if (threadIdx.y == 0) out[0] += 1;
}
