// Warp functions with whole and partial masks, widths and wide values, in a block whose rows are not warps.
#include "check.h"

__device__ int lane() { return (threadIdx.y * blockDim.x + threadIdx.x) % warpSize; }

__global__ void whole(int* failed) {
  const int me = lane();
  EXPECT(__shfl_sync(~0u, me * 1.5, 7) == 10.5);
  EXPECT(__shfl_sync(~0u, me, 3, 8) == me / 8 * 8 + 3);
  EXPECT(__shfl_up_sync(~0u, me, 2, 16) == (me % 16 < 2 ? me : me - 2));
  EXPECT(__shfl_down_sync(~0u, (long long)me << 32, 5) >> 32 == (me < 27 ? me + 5 : me));
  EXPECT(__shfl_xor_sync(~0u, float(me), 9) == (me ^ 9));
  EXPECT(__ballot_sync(~0u, me % 3 == 0) == 0x49249249);
  const int any = __any_sync(~0u, me == 31), all = __all_sync(~0u, me < 31);
  EXPECT(any && !all);
  EXPECT(__match_any_sync(~0u, me / 8) == 0xffu << me / 8 * 8);
  EXPECT(__reduce_add_sync(~0u, me) == 496);
  EXPECT(__reduce_min_sync(~0u, 5 - me) == -26);
}

__global__ void partial(int* failed) {
  const int me = lane();
  const unsigned mask = __ballot_sync(~0u, me % 4 == 1);
  if (me % 4 != 1) return;
  EXPECT(__shfl_xor_sync(mask, me, 4) == (me ^ 4));
  EXPECT(__ballot_sync(mask, me > 16) == 0x22220000);
  EXPECT(__reduce_max_sync(mask, unsigned(me)) == 29);
}

int main() {
  expect(whole, 3, dim3(12, 8));
  expect(partial, 3, dim3(12, 8));
  return verdict();
}
