// What warps.bundle was built from, with -march=x86-64 and --ftz=true. Version 2 is of the host's code alone,
// and adds the scheduler with its PausedThreads, launch bounds, flushing and the clock.
extern "C" __global__ void __launch_bounds__(64) warps(int* out) {
  const int t = threadIdx.x;
  __shared__ volatile int turn;
  turn = 63;
  __syncthreads();
  const int other = __shfl_xor_sync(~0u, long(t) << 32, 1) >> 32;
  const float tiny = __int_as_float(1 + out[t]);
  const long long start = clock64();

  while (turn != t) continue;
  turn = t - 1;
  const unsigned mask = t & 1 ? 0xaaaaaaaa : 0x55555555;
  const bool right = __reduce_add_sync(mask, 1) == 16 && __reduce_min_sync(mask, t) == (t & 33) &&
                     __reduce_max_sync(mask, t) == (t | 30) && __reduce_and_sync(mask, t) == (t & 33) &&
                     __reduce_or_sync(mask, t) == (t | 30) && __reduce_xor_sync(mask, t) == 0 &&
                     __match_any_sync(~0u, t & 1) == mask && __shfl_sync(mask, t, t & 1) == (t & 33) &&
                     __activemask() == ~0u;
  out[t] = right && __float_as_int(tiny + tiny) == 0 && clock64() >= start ? other + 800 : -1;
}
