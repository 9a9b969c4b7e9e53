// What libcp and the device code of this folder agree on. Binaries hold this layout, so it must not change.
#ifndef CP_SPIRV_PROTOCOL_H
#define CP_SPIRV_PROTOCOL_H

namespace cp::spirv {

// What a thread waits for. From `sync` on, that is the lanes of a mask.
enum class Wait : unsigned {
  finished,
  barrier,
  turn,    // Lanes at earlier places in the code go first.
  active,  // The same, and it gives the lanes that went together.
  sync,
  shuffle,
  add,
  min,
  max,
  bit_and,
  bit_or,
  bit_xor,
  equal
};

// The most threads in a block whose warps pass values.
inline constexpr unsigned most_warp_threads = 1024;

// The bits of what __cp_meet returns, above the 32 of a warp function's result.
inline constexpr unsigned long may_go = 1UL << 32;
inline constexpr unsigned long block_runs = 1UL << 33;

// A message is a call of printf, as words: those below, the arguments, the format, and each argument of %s. A
// string ends with a NUL and fills its last word.
using Word = unsigned long;
enum MessageField : unsigned {
  message_check,    // It covers the position and all later words, so the host never takes half a message.
  message_size,     // In words.
  message_count,    // Of arguments.
  message_floats,   // A bit for each argument that is a float, and not a double.
  message_strings,  // A bit for each argument whose string follows.
  message_arguments
};
inline constexpr unsigned most_arguments = 64;

constexpr Word with_word(Word check, Word word) {
  return ((check ^ word) * 0x9e3779b97f4a7c15UL >> 7) + check + 1;
}

// In device memory, since not every GPU has atomics on the host's.
struct MessageCounts {
  Word reserved;  // How many words of the ring kernels have taken, ever.
  unsigned faults;
};

// In pinned memory. It starts as zeros, but for `counts`.
struct Mailbox {
  static constexpr Word fault_words = 1024;
  static constexpr Word ring_words = 1UL << 20;

  Word counts;    // The address of the MessageCounts.
  Word consumed;  // How many words of the ring the host has read, ever.
  Word overflowed;
  Word fault[fault_words];  // The message of the first fault.
  Word ring[ring_words];
};

}  // namespace cp::spirv

#endif
