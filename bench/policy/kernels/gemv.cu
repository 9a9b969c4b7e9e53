// A matrix times a vector, with a block of 256 threads for each row of 4,096 floats. Each warp writes its
// sum.
constexpr int kWidth = 1024;  // In float4.

template <class Load>
__device__ void multiply(const float4* matrix, const float4* x, float* sums, Load load) {
  float sum = 0;
#pragma unroll
  for (int i = threadIdx.x; i < kWidth; i += 256) {
    const float4 a = load(matrix + size_t{blockIdx.x} * kWidth + i);
    const float4 b = x[i];
    sum += a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
  }
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x % 32 == 0) sums[blockIdx.x * 8 + threadIdx.x / 32] = sum;
}

#ifndef SHARE
extern "C" __global__ void gemv(const float4* __restrict__ matrix, const float4* __restrict__ x,
                                float* sums) {
  multiply(matrix, x, sums, [](const float4* at) { return *at; });
}
#else
// The same with hand-written hints that keep the fraction SHARE of the matrix.
extern "C" __global__ void gemv(const float4* __restrict__ matrix, const float4* __restrict__ x,
                                float* sums) {
  unsigned long long hint;
  asm("createpolicy.fractional.L2::evict_last.L2::evict_first.b64 %0, %1;" : "=l"(hint) : "f"(float(SHARE)));
  multiply(matrix, x, sums, [hint](const float4* at) {
    float4 a;
    asm("ld.global.L2::cache_hint.v4.f32 {%0, %1, %2, %3}, [%4], %5;"
        : "=f"(a.x), "=f"(a.y), "=f"(a.z), "=f"(a.w)
        : "l"(at), "l"(hint));
    return a;
  });
}
#endif
