// The PTX interpreter's decoded code, and the state of a thread that runs it.
//
// Every address is the host's, but for shared memory, where it is an offset into the block's.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace stand_in::ptx {

// A thread's frame starts with 64-bit slots: these, and then one for each register.
enum Slot : uint32_t {
  zero_slot,
  sink_slot,            // Takes the results that nothing reads.
  memory_slot,          // The address of the frame's parameters and local variables.
  arguments_slot,       // The address of the kernel's arguments.
  dynamic_shared_slot,  // Where dynamic shared memory starts.
  first_register_slot
};

// Its value is that of the slot, plus the offset. So a constant is an offset from zero_slot.
struct Operand {
  uint32_t slot = zero_slot;
  uint64_t offset = 0;
};

// Holds a value of any integer type, whether signed or not.
__extension__ using Wide = __int128;

// A type such as .s32. An instruction ignores the bits of a slot that lie beyond its type.
struct Type {
  Type() = default;
  Type(char kind, unsigned bits)
      : kind(kind),
        bits(bits),
        mask(~uint64_t{0} >> (64 - bits)),
        sign(kind == 's' ? uint64_t{1} << (bits - 1) : 0) {}
  Wide value_of(uint64_t slot) const { return Wide{(slot & mask) ^ sign} - sign; }

  char kind = 'b';  // Or 'u', 's' or 'f'.
  unsigned bits = 0;
  uint64_t mask = 0;
  uint64_t sign = 0;
};

struct Thread;

// One instruction.
struct Op {
  using Run = void (*)(Thread&, const Op&);
  Run run = nullptr;
  uint32_t guard = zero_slot;
  bool skipped_if = true;  // The guard's value for which the instruction does nothing.
  Type type;
  unsigned count = 0;  // Of a vector's elements, or a call's arguments.
  unsigned mode = 0;   // What else `run` needs to know.
  std::vector<Operand> operands;
};

// A parameter's place in a frame's memory, or among a kernel's arguments.
struct Place {
  size_t offset;
  size_t size;
};

struct Function {
  // The bytes of shared memory that it, or a function that it calls, declares.
  size_t static_shared_bytes() const;

  std::vector<Place> parameters;
  std::vector<Place> results;
  std::vector<Op> code;
  uint32_t slots = first_register_slot;
  size_t memory_bytes = 0;
  bool calls = false;
  std::vector<const Function*> callees;
  std::map<size_t, size_t> shared;  // The offset and size of each shared variable that it names.
};

using Dimensions = std::array<unsigned, 3>;

// One launch.
struct Grid {
  const Function* kernel;
  Dimensions blocks;
  Dimensions threads;
  Dimensions cluster;
  size_t static_shared_bytes;
  size_t dynamic_shared_bytes;
  const char* arguments;
  int device;
  bool reaches_pageable;
  bool cooperative;
};

// Runs the blocks [first, end) in turn. A kernel's fault is thrown as a Refusal with the driver's error.
void run_blocks(const Grid& grid, uint64_t first, uint64_t end);

struct Span {
  bool holds(uint64_t address, size_t bytes) const {
    return address - start < size && bytes <= size - (address - start);
  }

  uint64_t start = 0;
  size_t size = 0;
};

// What the threads of the running block share.
struct Block {
  // Faults unless the device can reach these bytes of global memory.
  void require_global(uint64_t address, size_t bytes) {
    if (!reached[0].holds(address, bytes) && !reached[1].holds(address, bytes)) look_up(address, bytes);
  }
  void look_up(uint64_t address, size_t bytes);

  const Grid& grid;
  Span shared;
  Dimensions index{};
  std::array<Span, 2> reached{};  // The last ranges that were looked up.
};

struct Thread {
  enum class State { running, polling, at_barrier, ended };
  struct Call {
    const Function* callee;
    const Op* op;
    uint64_t* caller_slots;
  };
  struct AsyncCopy {
    char* to;
    const char* from;
    size_t size;
    size_t from_size;  // The rest is zeros.
  };

  uint64_t get(const Operand& operand) const { return slots[operand.slot] + operand.offset; }
  void set(const Operand& operand, uint64_t value) const { slots[operand.slot] = value; }
  // Starts the function, with its frame at `frame` in the stack.
  void enter(const Function& function, uint64_t* frame);

  Block* block = nullptr;
  Dimensions index{};
  State state = State::running;
  const Op* next = nullptr;
  uint64_t* slots = nullptr;
  std::vector<uint64_t> stack;
  std::vector<Call> calls;
  std::vector<AsyncCopy> copies;  // They happen as late as they may: when the thread waits for them.
};

// Prints the cause, and ends the kernel with that error of the driver's.
[[noreturn]] void fault(int result, const std::string& cause);

inline char* bytes_at(uint64_t address) { return reinterpret_cast<char*>(address); }
inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }
inline size_t aligned(size_t size) { return (size + 15) / 16 * 16; }

}  // namespace stand_in::ptx
