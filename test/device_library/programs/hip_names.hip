// What HIP's headers add: operators on vectors, its bfloat16 types, complex numbers and shuffles with no mask.
#include <hip/hip_bf16.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_complex.h>
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include "check.h"

// A program's own operator wins.
__host__ __device__ int2 operator*(const int2& a, const int2& b) { return make_int2(a.x * b.y, 0); }

__global__ void names(int* failed, float one) {
  float4 v = make_float4(one, 2, 3, 4);
  v += 2 * v - v / make_float4(1, 2, 3, 4);
  EXPECT(v == make_float4(2, 5, 8, 11) && -v != v);
  uchar3 bytes = make_uchar3(1, 2, 255);
  bytes++;
  EXPECT((bytes << 1 | 1) == make_uchar3(5, 7, 1) && (make_int2(2, 3) * make_int2(4, 5)).x == 10);

  const float above_tie = one + 0x1.8p-8f;
  hip_bfloat16 old(above_tie);
  EXPECT(old.data == 0x3f81 && hip_bfloat16(above_tie, hip_bfloat16::truncate).data == 0x3f80);
  old += old;
  EXPECT(old == 2 + 0x1p-6f && __bfloat162float(__hip_bfloat16(above_tie)) == 1 + 0x1p-7f);

  EXPECT(hipCsqabsf(hipCmulf(make_hipFloatComplex(3 * one, 4), make_hipComplex(0, 1))) == 25);
  EXPECT(int(__shfl_xor(__half(threadIdx.x), 1)) == (threadIdx.x ^ 1));
  EXPECT(cooperative_groups::this_thread_block().size() == 32);
}

int main() {
  expect(names, 1, 32, 1.0f);
  return verdict();
}
