// Makes the benchmarks' inputs, and digests of their outputs.
#include <cp/kernel.h>

CP_DEVICE uint64_t scramble(uint64_t z) {
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
  return z ^ (z >> 31);
}

// Each word is random from `low` to `low + span - 1`.
CP_KERNEL void randomise(uint32_t* words, uint64_t count, uint64_t seed, uint32_t low, uint64_t span) {
  for (uint64_t i = cp_global_id(0); i < count; i += cp_global_size(0))
    words[i] = low + scramble(scramble(seed) + i) % span;
}

// Depends on every bit and on its position.
CP_KERNEL void digest(const uint32_t* words, uint64_t count, uint64_t* total) {
  uint64_t sum = 0;
  for (uint64_t i = cp_global_id(0); i < count; i += cp_global_size(0)) sum += scramble(i << 32 | words[i]);
  cp_atomic_add(total, sum);
}
