// One sum for each block of 256 threads, in two ways. Only libcp runs these: OpenCL has no warps of 32.
extern "C" __global__ void by_shuffle(const float* in, const float*, float* out, int) {
  __shared__ float part[8];
  int t = threadIdx.x;
  float v = in[blockIdx.x * 256 + t];
  for (int d = 16; d; d /= 2) v += __shfl_down_sync(~0u, v, d);
  if (t % 32 == 0) part[t / 32] = v;
  __syncthreads();
  if (t < 32) {
    v = t < 8 ? part[t] : 0;
    for (int d = 16; d; d /= 2) v += __shfl_down_sync(~0u, v, d);
  }
  if (t == 0) out[blockIdx.x] = v;
}

extern "C" __global__ void by_tree(const float* in, const float*, float* out, int) {
  __shared__ float s[256];
  int t = threadIdx.x;
  s[t] = in[blockIdx.x * 256 + t];
  for (int d = 128; d; d /= 2) {
    __syncthreads();
    if (t < d) s[t] += s[t + d];
  }
  if (t == 0) out[blockIdx.x] = s[0];
}
