// Compares inline PTX with the same in C++, on a GPU or on the host. Prints each line that differs.
#include <cstdint>
#include <cstdio>

using u32 = uint32_t;
using u64 = uint64_t;

__managed__ int wrong[200];
__device__ __align__(16) u32 memory[64][4];

#define CHECK_PTX(text, expected)                                             \
  {                                                                           \
    u32 d;                                                                    \
    asm(text : "=r"(d) : "r"(a), "r"(b), "r"(c), "r"(position), "r"(length)); \
    if (d != u32(expected)) wrong[__LINE__] = 1;                              \
  }

__device__ u32 bit(u32 word, u32 index) { return word >> (index < 31 ? index : 31) & 1; }

__device__ u32 extracted(u32 a, u32 position, u32 length, bool is_signed) {
  const u32 fill = is_signed && length != 0 ? bit(a, position + length - 1) : 0;
  u32 d = 0;
  for (u32 i = 0; i < 32; ++i) d |= (i < length && position + i < 32 ? bit(a, position + i) : fill) << i;
  return d;
}

__device__ u32 inserted(u32 a, u32 b, u32 position, u32 length) {
  for (u32 i = 0; i < length && position + i < 32; ++i)
    b = (b & ~(1u << (position + i))) | bit(a, i) << (position + i);
  return b;
}

__device__ u32 permuted(u64 bytes, u32 c) {
  u32 d = 0;
  for (int i = 0; i < 4; ++i, c >>= 4) {
    const u32 byte = bytes >> 8 * (c & 7) & 255;
    d |= (c & 8 ? byte / 128 * 255 : byte) << 8 * i;
  }
  return d;
}

// The constant is known only after inlining.
__device__ __forceinline__ u32 plus(u32 x, int n) {
#ifdef __clang__  // nvcc wants it sooner.
  asm("add.s32 %0, %0, %1;" : "+r"(x) : "n"(n));
#else
  x += n;
#endif
  return x;
}

__global__ void values() {
  const u32 n = blockIdx.x * 64 + threadIdx.y * 8 + threadIdx.x, lane = n % 32;
  const u32 a = n * 0x9e3779b9, b = ~n * 0x85ebca6b, c = n * 0xc2b2ae35 >> 3, position = n % 40,
            length = n / 40;
  const u64 both = u64(b) << 32 | a;
  CHECK_PTX("mov.u32 %0, %laneid;", lane)
  CHECK_PTX("mov.u32 %0, %%lanemask_lt;", (1u << lane) - 1)
  CHECK_PTX("mov.u32 %0, %%lanemask_le;", (2u << lane) - 1)
  CHECK_PTX("mov.u32 %0, %%lanemask_gt;", ~((2u << lane) - 1))
  CHECK_PTX("mov.u32 %0, %%lanemask_ge;", ~0u << lane)
  CHECK_PTX("mov.u32 %0, %%tid.y;", threadIdx.y)
  CHECK_PTX("bfe.u32 %0, %1, %4, %5;", extracted(a, position, length, false))
  CHECK_PTX("bfe.s32 %0, %1, %4, %5;", extracted(a, position, length, true))
  CHECK_PTX("bfi.b32 %0, %1, %2, %4, %5;", inserted(a, b, position, length))
  CHECK_PTX("prmt.b32 %0, %1, %2, %3;", permuted(both, c))
  CHECK_PTX("lop3.b32 %0, %1, %2, %3, 0xCA;", (a & b) | (~a & c))
  CHECK_PTX("shf.l.wrap.b32 %0, %1, %2, %4;", both << position % 32 >> 32)
  CHECK_PTX("shf.r.clamp.b32 %0, %1, %2, %4;", both >> min(position, 32u))
  CHECK_PTX("shr.s32 %0, %1, %4;", int(a) >> min(position, 31u))
  CHECK_PTX("vshr.u32.u32.u32.clamp.add %0, %1, %4, %3;", (u64(a) >> position) + c)
  CHECK_PTX("vshl.u32.u32.u32.clamp.add %0, %1, %4, %3;", (u64(a) << position) + c)
  CHECK_PTX("mad.hi.s32 %0, %1, %2, %3;", (int64_t(int(a)) * int(b) >> 32) + c)
  CHECK_PTX("{ .reg .b32 t; brev.b32 t, %1; clz.b32 %0, t; }", a == 0 ? 32 : __ffs(a) - 1)
  CHECK_PTX("{ .reg .pred p;\n\tsetp.lt.s32 p, %1, %2; // Signed.\n selp.b32 %0, %3, -7, p; }",
            int(a) < int(b) ? c : -7)
  CHECK_PTX("{ .reg .b16 l, h; mov.b32 {l, h}, %1; mov.b32 %0, {h, l}; }", a << 16 | a >> 16)

  u32 low = a, high = b;
  asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(low) : "r"(b));
  asm volatile("addc.u32 %0, %0, %1;" : "+r"(high) : "r"(c));
  if ((u64(high) << 32 | low) != both + (u64(c) << 32 | b)) wrong[__LINE__] = 1;
  asm("sub.cc.u32 %0, %0, %2; subc.u32 %1, %1, %3;" : "+r"(low), "+r"(high) : "r"(b), "r"(c));
  if (low != a || high != b) wrong[__LINE__] = 1;

  if (plus(a, 4) != a + 4) wrong[__LINE__] = 1;

  u64 less;
  asm("add.s64 %0, %1, %2;" : "=l"(less) : "l"(both), "n"(-4));
  if (less != both - 4) wrong[__LINE__] = 1;

  u32 sum = 1;  // A scan, in which the shuffle's predicate says whether its source lane exists.
  for (int distance = 1; distance < 32; distance *= 2) {
    asm volatile(
        "{ .reg .u32 r; .reg .pred p; shfl.sync.up.b32 r|p, %0, %1, 0, 0xffffffff; @p add.u32 %0, %0, r; }"
        : "+r"(sum)
        : "r"(distance));
  }
  if (sum != lane + 1) wrong[__LINE__] = 1;

  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(float(lane) - 140));
  if (power != (lane < 14 ? 0 : ldexpf(1, int(lane) - 140))) wrong[__LINE__] = 1;
}

__global__ void accesses() {
  const u32 t = threadIdx.x;
  asm volatile("st.global.cs.v4.u32 [%0], {%1, %2, 7, %1};" ::"l"(memory[t]), "r"(t), "r"(-t) : "memory");
  asm volatile("membar.gl; bar.sync 0;" ::: "memory");
  u32 x, y;
  int64_t wide;
  asm volatile("ld.global.cg.v2.u32 {%0, %1}, [%2 + 8];" : "=r"(x), "=r"(y) : "l"(memory[63 - t]));
  asm volatile("ld.volatile.global.s32 %0, [%1 + %2];" : "=l"(wide) : "l"(&memory[63 - t][2]), "n"(-4));
  if (x != 7 || y != 63 - t || wide != int(t) - 63) wrong[__LINE__] = 1;
}

int main() {
  values<<<25, dim3(8, 8)>>>();
  accesses<<<1, 64>>>();
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
  for (int line = 0; line < 200; ++line) {
    if (wrong[line]) std::printf("line %d differs\n", line);
  }
}
