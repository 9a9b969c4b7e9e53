// Atomics of every scope, from many blocks at once, and the program's own overloads beside them.
#include "check.h"

// CUDA has none for float, so programs define it.
__device__ float atomicMax(float* address, float value) {
  int old = __float_as_int(*address);
  for (int seen; value > __int_as_float(old); old = seen) {
    seen = atomicCAS((int*)address, old, __float_as_int(value));
    if (seen == old) break;
  }
  return __int_as_float(old);
}

// libcp has this one, and must give way.
__device__ float atomicSub(float* address, float value) { return atomicAdd(address, -2 * value); }

struct Totals {
  int sum, difference, least, blocks, ordered;
  unsigned wrapped, down, bits;
  unsigned long long wide;
  float real, greatest, own;
  double precise;
};

constexpr int blocks = 40, threads = 96, all = blocks * threads;

__global__ void gather(Totals* totals) {
  __shared__ int in_block;
  if (threadIdx.x == 0) in_block = 0;
  __syncthreads();
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd_block(&in_block, 1);
  atomicAdd_system(&totals->sum, i);
  atomicSub(&totals->difference, 2);
  atomicMin_system(&totals->least, -i);
  atomicInc(&totals->wrapped, 999);
  atomicDec_system(&totals->down, 999);
  atomicOr(&totals->bits, 1u << i % 31);
  atomicAdd(&totals->wide, 1ull << 33);
  atomicAdd(&totals->real, 0.5f);
  atomicMax(&totals->greatest, float(i));
  atomicSub(&totals->own, 1.f);
  atomicAdd_system(&totals->precise, 0.25);
  __nv_atomic_fetch_add(&totals->ordered, 3, __NV_ATOMIC_ACQ_REL, __NV_THREAD_SCOPE_DEVICE);
  const int odd = __syncthreads_count(i % 2);
  if (threadIdx.x == 0 && in_block == threads && odd == threads / 2) atomicAdd(&totals->blocks, 1);
}

int main() {
  const Array<Totals> totals(1);
  gather<<<blocks, threads>>>(totals.data());
  const Totals t = totals.read()[0];
  CHECK(t.sum == all * (all - 1) / 2 && t.difference == -2 * all && t.least == 1 - all, "signed integers");
  CHECK(t.wrapped == all % 1000 && t.down == 1000 - all % 1000 && t.bits == 0x7fffffff, "unsigned integers");
  CHECK(t.wide == (unsigned long long)all << 33 && t.ordered == 3 * all && t.blocks == blocks, "other forms");
  CHECK(t.real == all / 2 && t.precise == all / 4 && t.greatest == all - 1 && t.own == -2 * all,
        "real numbers");
  return verdict();
}
