// Warps: groups of 32 threads that exchange values through shared memory, between barriers of their own.
#pragma clang system_header

enum : int { warpSize = 32 };

extern "C" __device__ void __cp_warp_barrier();

__CP_INLINE unsigned __cp_thread() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

// With a mask for some lanes, the others could run ahead into the same barrier.
__CP_INLINE void __syncwarp(unsigned mask = ~0u) {
  if (mask != ~0u) __cp_fault("on the host, a warp function's mask must name all 32 lanes", nullptr, 0);
  __cp_warp_barrier();
}

template <class T>
__CP_INLINE T __cp_from_lane(unsigned mask, T value, unsigned lane) {
  __shared__ T lanes[1024];
  lanes[__cp_thread()] = value;
  __syncwarp(mask);
  value = lanes[(__cp_thread() & ~31u) + lane];
  __cp_warp_barrier();
  return value;
}

template <class T>
__CP_INLINE T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
  return __cp_from_lane(mask, value, (__cp_thread() & 31 & -width) + (source & (width - 1)));
}

template <class T>
__CP_INLINE T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  const unsigned lane = __cp_thread() & 31;
  return __cp_from_lane(mask, value, (lane & (width - 1)) >= delta ? lane - delta : lane);
}

template <class T>
__CP_INLINE T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  const unsigned lane = __cp_thread() & 31;
  return __cp_from_lane(mask, value, delta < width - (lane & (width - 1)) ? lane + delta : lane);
}

template <class T>
__CP_INLINE T __shfl_xor_sync(unsigned mask, T value, int bits, int width = 32) {
  const unsigned lane = __cp_thread() & 31, other = lane ^ (bits & 31);
  return __cp_from_lane(mask, value, other <= (lane | (width - 1)) ? other : lane);
}

// Lanes that have finished add nothing.
__CP_INLINE unsigned __reduce_add_sync(unsigned mask, unsigned value) {
  __shared__ unsigned sums[32];
  unsigned* sum = &sums[__cp_thread() / 32];
  *sum = 0;
  __syncwarp(mask);
  __atomic_fetch_add(sum, value, __ATOMIC_RELAXED);
  __cp_warp_barrier();
  value = *sum;
  __cp_warp_barrier();
  return value;
}
__CP_INLINE int __reduce_add_sync(unsigned mask, int value) {
  return __reduce_add_sync(mask, unsigned(value));
}

__CP_INLINE unsigned __ballot_sync(unsigned mask, int predicate) {
  return __reduce_add_sync(mask, unsigned(predicate != 0) << (__cp_thread() & 31));
}
__CP_INLINE int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
__CP_INLINE int __all_sync(unsigned mask, int predicate) { return __ballot_sync(mask, !predicate) == 0; }
