// The program that test_gdb.py steps through. It finds lines by the words in their comments.
#include <cstdio>

struct Shape {
  int count;
  float bias;
};

__device__ int launches = 40;
__constant__ float factor = 2;
__managed__ int managed_value = 17;
__shared__ int block_mark;

__device__ __forceinline__ float scaled(float value) {
  float result = value * factor;
  return result;  // inlined
}

template <int Width>
__device__ float warp_sum(float value) {
  for (int distance = Width / 2; distance > 0; distance /= 2)
    value += __shfl_down_sync(~0u, value, distance);  // shuffle
  return value;
}

__global__ void reverse(const float* in, float* out, Shape shape) {
  __shared__ float tile[64];
  extern __shared__ float2 pairs[];
  int index = blockIdx.x * blockDim.x + threadIdx.x;  // first
  tile[threadIdx.x] = scaled(in[index]);
  pairs[threadIdx.x] = make_float2(index, managed_value);
  if (threadIdx.x == 0) block_mark = 100 + blockIdx.x;
  __syncthreads();  // barrier
  float sum = warp_sum<32>(tile[63 - threadIdx.x]);
  if (threadIdx.x % 32 == 0) out[index / 32] = sum + shape.bias + pairs[0].x + block_mark;  // last
}

int main() {
  float *in, *out;
  cudaMallocManaged(&in, 128 * sizeof(float));
  cudaMallocManaged(&out, 4 * sizeof(float));
  for (int i = 0; i < 128; ++i) in[i] = i;
  const int one_more = 41;
  cudaMemcpyToSymbol(launches, &one_more, sizeof one_more);
  reverse<<<2, 64, 64 * sizeof(float2)>>>(in, out, Shape{128, 0.5f});
  cudaDeviceSynchronize();
  std::printf("sums %g %g %g %g\n", out[0], out[1], out[2], out[3]);
}
