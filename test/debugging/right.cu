// Right kernels whose threads depend on each other. Each mode of the host must give these results.
#include <cstdio>
#include <initializer_list>

constexpr int threads = 96;
__managed__ int out[threads];
__device__ int flag, lock;

__device__ int rotated(int value) {
  __shared__ int ring[threads];
  __syncthreads();
  ring[threadIdx.x] = value;
  __syncthreads();
  return ring[(threadIdx.x + 1) % threads];
}

__global__ void barriers() {
  int own[3] = {(int)threadIdx.x, 0, 0};
  for (int round = 1; round < 3; ++round) own[round] = rotated(own[round - 1]);
  out[threadIdx.x] = own[2] + 1000 * __syncthreads_count(threadIdx.x % 3 == 0);
}

__device__ unsigned active() { return __activemask(); }

__global__ void warps() {
  const unsigned lane = threadIdx.x % 32, odd = __ballot_sync(~0u, lane % 2);
  const unsigned mine = lane % 2 ? odd : ~odd;
  const double far = __shfl_xor_sync(mine, 1e10 + lane, 2);
  unsigned here = 0;
  if (lane < 5) here = active();
  const bool agree = __match_any_sync(~0u, lane % 2) == mine && active() == ~0u;
  out[threadIdx.x] = agree ? int(far - 1e10) + 100 * here : -1;
}

__device__ void add_from(volatile int* sums, int distance) {
  if (threadIdx.x % 32 >= distance) sums[threadIdx.x] += sums[threadIdx.x - distance];
}

__global__ void volatile_scan() {
  __shared__ int sums[threads];
  sums[threadIdx.x] = 1;
  for (int distance = 1; distance < 32; distance *= 2) add_from(sums, distance);
  out[threadIdx.x] = ((volatile int*)sums)[threadIdx.x ^ 31];
}

__global__ void lock_and_wait() {
  if (blockIdx.x == 3 && threadIdx.x == threads - 1) atomicExch(&flag, 1);
  if (blockIdx.x != 0) return;
  while (atomicAdd(&flag, 0) == 0) continue;
  for (bool done = false; !done;) {
    if (atomicCAS(&lock, 0, 1) != 0) continue;
    for (int i = 0; i < threads; ++i) ++((volatile int*)out)[i];
    __threadfence();
    atomicExch(&lock, 0);
    done = true;
  }
}

struct Base {
  __device__ virtual ~Base() {}
  __device__ virtual int value() const = 0;
};
struct Own : Base {
  __device__ int value() const override { return threadIdx.x; }
};
struct Quotient : Base {
  int divisor;
  __device__ explicit Quotient(int divisor) : divisor(divisor) {}
  __device__ int value() const override { return 1000 / divisor; }
};

__global__ void objects() {
  Base* object = threadIdx.x % 2 ? (Base*)new Quotient(threadIdx.x) : new Own;
  out[threadIdx.x] = object->value();
  delete object;
}

// Each sum lies just above the middle between two values of its type, so it must round up.
__global__ void narrow_reals() {
  const double above = 1e-12 * (threadIdx.x + 1);
  out[threadIdx.x] = int(float(__bf16(257 + above))) + int(float(__bf16(float(257.5 + above)))) +
                     int(_Float16(2049 + above));
}

template <class Key>
__global__ void choice() {
  int value = 0;
  switch (Key(threadIdx.x) << (8 * sizeof(Key) - 8) | blockIdx.x) {
    case Key(1) << (8 * sizeof(Key) - 8):
      value = atomicAdd(&flag, 0) + 10;
      break;
    case Key(7) << (8 * sizeof(Key) - 8):
      value = atomicOr(&lock, 0) + 20;
      break;
    case 3:
      value = atomicExch(&flag, 9);
  }
  out[threadIdx.x] = __shfl_xor_sync(~0u, value, 1);
}

#ifdef FIBERS  // The host's usual code refuses these.
__device__ int deep(int value, int depth) { return depth == 0 ? value : rotated(deep(value, depth - 1)); }
__device__ int (*chosen)(int, int) = deep;
__global__ void barriers_in_calls() { out[threadIdx.x] = chosen(threadIdx.x, 5); }
#endif

__global__ void trap_between_barriers() {
  int own[8] = {};
  own[threadIdx.x % 8] = rotated(1);
  if (threadIdx.x == 40) __trap();
  out[threadIdx.x] = rotated(own[0]);
}

template <class Expected>
void check(const char* name, void (*kernel)(), int blocks, Expected expected) {
  for (int& each : out) each = 0;
  kernel<<<blocks, threads>>>();
  if (const cudaError_t error = cudaDeviceSynchronize())
    std::printf("%s: %s\n", name, cudaGetErrorString(error));
  for (int t = 0; t < threads; ++t) {
    if (out[t] != expected(t)) std::printf("%s: thread %d gave %d, not %d\n", name, t, out[t], expected(t));
  }
}

int main() {
  check("barriers", barriers, 1, [](int t) { return (t + 2) % threads + 32000; });
  check("warps", warps, 1, [](int t) { return (t % 32 ^ 2) + (t % 32 < 5 ? 3100 : 0); });
  check("volatile_scan", volatile_scan, 1, [](int t) { return 32 - t % 32; });
  check("lock_and_wait", lock_and_wait, 4, [](int) { return threads; });
  check("objects", objects, 1, [](int t) { return t % 2 ? 1000 / t : t; });
  check("narrow_reals", narrow_reals, 1, [](int) { return 258 + 258 + 2050; });
  for (const auto kernel : {choice<unsigned>, choice<unsigned __int128>})
    check("choice", kernel, 1, [](int t) { return t == 0 ? 11 : t == 6 ? 20 : 0; });
#ifdef FIBERS
  check("barriers_in_calls", barriers_in_calls, 1, [](int t) { return (t + 5) % threads; });
#endif
  trap_between_barriers<<<1, threads>>>();
  std::puts(cudaDeviceSynchronize() != cudaSuccess ? "done" : "the trap was lost");
}
