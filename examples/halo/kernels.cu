// A rank's strip has rows 1 to `rows`; rows 0 and `rows` + 1 are its halo, which its neighbours fill.
#include <cp/kernel.h>

CP_KERNEL void relax(CP_GLOBAL float* next, CP_GLOBAL const float* now, uint32_t width, uint32_t rows) {
  const uint64_t i = cp_global_id(0) + width;
  if (i >= static_cast<uint64_t>(rows + 1) * width) return;
  const uint32_t x = i % width;
  const bool edge = x == 0 || x == width - 1;
  next[i] = edge ? now[i] : 0.25F * (now[i - 1] + now[i + 1] + now[i - width] + now[i + width]);
}

CP_KERNEL void put_row(cp_heap_t heap, CP_GLOBAL float* halo, uint32_t rank, CP_GLOBAL const float* row,
                       uint32_t width) {
  const uint64_t x = cp_global_id(0);
  if (x < width)
    cp_put<CP_ACCESS_CACHED, CP_ACCESS_BYPASS_L1 | CP_ACCESS_BEST_EFFORT>(heap, halo + x, rank, row + x);
}

CP_KERNEL void announce(cp_heap_t heap, CP_GLOBAL uint32_t* flag, uint32_t rank, uint32_t step) {
  cp_signal(cp_translate(heap, flag, rank), step);
}

// After one timeout the steps that are already enqueued wait no more.
CP_KERNEL void expect(CP_GLOBAL const uint32_t* flag, uint32_t step, uint64_t timeout_ns,
                      CP_GLOBAL uint32_t* late, uint32_t neighbour) {
  if (*late == 0 && !cp_wait(flag, step, timeout_ns)) *late = neighbour + 1;
}
