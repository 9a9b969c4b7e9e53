// The kernels of ../../baselines/policy_gain.cu as anyone would write them, with no cache qualifier. Each
// reads `stream` once and the first `hot_count` elements of `hot` over and over.
#ifndef RESTRICT
#define RESTRICT __restrict__
#endif

extern "C" __global__ void reuse(const uint4* RESTRICT stream, const uint4* RESTRICT hot, uint4* out,
                                 size_t count, unsigned hot_count) {
  const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
  if (i >= count) return;
  const uint4 a = stream[i];
  const uint4 b = hot[unsigned(i) % hot_count];
  out[i] = make_uint4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);
}

extern "C" __global__ void gather(const uint4* RESTRICT stream, const uint4* RESTRICT hot, uint4* out,
                                  size_t count, unsigned hot_count) {
  const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
  if (i >= count) return;
  const uint4 a = stream[i];
  out[i] = make_uint4(reinterpret_cast<const unsigned*>(hot)[a.x % (hot_count * 4)], a.y, a.z, a.w);
}

extern "C" __global__ void dot(const uint4* RESTRICT stream, const uint4* RESTRICT hot, uint4* out,
                               size_t count, unsigned hot_count) {
  size_t i = blockIdx.x * size_t{blockDim.x} * 4 + threadIdx.x;
  int sum = 0;
#pragma unroll
  for (int step = 0; step < 4; ++step, i += blockDim.x) {
    if (i >= count) break;
    const uint4 a = stream[i];
    const uint4 b = hot[unsigned(i) % hot_count];
    sum = __dp4a(int(a.y), int(b.y), __dp4a(int(a.x), int(b.x), sum));
    sum = __dp4a(int(a.w), int(b.w), __dp4a(int(a.z), int(b.z), sum));
  }
  sum = __reduce_add_sync(~0U, sum);
  if (threadIdx.x % 32 == 0) reinterpret_cast<int*>(out)[blockIdx.x * 8 + threadIdx.x / 32] = sum;
}
