// What warps.bundle was built from, with -march=x86-64. Its IR has version 1's form of a warp function.
extern "C" __global__ void warps(int* out) {
  const int t = threadIdx.x;
  out[t] = __shfl_xor_sync(~0u, t, 1) + 100 * __popc(__ballot_sync(~0u, t % 4 == 0));
}
