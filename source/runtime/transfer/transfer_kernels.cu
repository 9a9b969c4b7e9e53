// Copies and fills. The build gives operand 0 the policy for stores, and a copy's operand 1 that for loads.
#include <cp/kernel.h>

#ifdef __clang__
typedef unsigned long long Line __attribute__((ext_vector_type(2)));
#else
typedef ulonglong2 Line;
#endif

// The longest pattern, and its start again, so that a line can be read at any phase.
struct Pattern {
  uint8_t bytes[256 + 16];
};

// The edges are the bytes before `head`, and those from `tail` on.
static CP_DEVICE uint64_t edge_index(uint64_t head, uint64_t tail) {
  return cp_thread_id(0) < head ? cp_thread_id(0) : tail + (cp_thread_id(0) - head);
}

CP_KERNEL void copy_lines(CP_GLOBAL Line* to, CP_GLOBAL const Line* from, uint64_t count) {
  const uint64_t i = cp_global_id(0);
  if (i < count) to[i] = from[i];
}

// The source starts `shift` bits into its first word.
CP_KERNEL void copy_shifted(CP_GLOBAL Line* to, CP_GLOBAL const uint64_t* from, uint64_t count,
                            uint32_t shift) {
  const uint64_t i = cp_global_id(0);
  if (i >= count) return;
  const uint64_t low = from[2 * i];
  const uint64_t middle = from[2 * i + 1];
  const uint64_t high = from[2 * i + 2];
  Line line;
  line.x = low >> shift | middle << 1 << (63 - shift);
  line.y = middle >> shift | high << 1 << (63 - shift);
  to[i] = line;
}

CP_KERNEL void copy_edges(CP_GLOBAL uint8_t* to, CP_GLOBAL const uint8_t* from, uint64_t head,
                          uint64_t tail) {
  const uint64_t i = edge_index(head, tail);
  to[i] = from[i];
}

// The block's size is a multiple of the period, so a thread writes the same line in each of its ROUNDS.
CP_KERNEL void fill_lines(CP_GLOBAL Line* to, Pattern pattern, uint32_t period, uint32_t phase,
                          uint64_t count) {
  const uint32_t start = (phase + cp_thread_id(0) * 16) % period;
  uint64_t low = 0;
  uint64_t high = 0;
  for (uint32_t byte = 0; byte < 8; ++byte) {
    low |= static_cast<uint64_t>(pattern.bytes[start + byte]) << 8 * byte;
    high |= static_cast<uint64_t>(pattern.bytes[start + 8 + byte]) << 8 * byte;
  }
  Line line;
  line.x = low;
  line.y = high;
#pragma unroll 1
  for (uint32_t round = 0; round < ROUNDS; ++round) {
    const uint64_t i =
        (static_cast<uint64_t>(cp_block_id(0)) * ROUNDS + round) * cp_block_size(0) + cp_thread_id(0);
    if (i < count) to[i] = line;
  }
}

CP_KERNEL void fill_edges(CP_GLOBAL uint8_t* to, Pattern pattern, uint32_t period, uint64_t head,
                          uint64_t tail) {
  const uint64_t i = edge_index(head, tail);
  to[i] = pattern.bytes[i % period];
}
