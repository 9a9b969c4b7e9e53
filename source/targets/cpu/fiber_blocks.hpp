// Runs the blocks of a kernel that was built for debugging. Each GPU thread is a fiber.
#pragma once

#include <memory>
#include <vector>

#include "targets/cpu/abi.hpp"
#include "targets/cpu/manifest.hpp"

namespace cp::cpu {

// What one processor thread needs for its blocks of one launch. It owns their shared memory.
class FiberBlocks {
 public:
  // Points `state` at the shared memory. `rejoins` is the kernel's, for schedule().
  FiberBlocks(const Manifest::Kernel& kernel, EntryFunction* thread, const void* arguments,
              uint32_t dynamic_bytes, uint32_t& rejoins, BlockState& state);

  // An EntryFunction, whose `arguments` are a FiberBlocks.
  static void run(const void* blocks, BlockState* state);

  EntryFunction* const thread;  // Runs one thread.
  const void* const arguments;
  uint32_t& rejoins;

 private:
  void* allocate(size_t bytes);

  struct Free {
    void operator()(void* memory) const;
  };
  std::vector<std::unique_ptr<void, Free>> memory_;
  std::vector<void*> variables_;
};

// The functions of abi.hpp's `pause_symbol` and `descend_symbol`.
uint64_t pause_fiber(Wait wait, uint32_t number, WarpOperation operation, uint32_t mask, uint64_t value,
                     uint32_t lane);
void descend(int32_t numbers);

// On a fiber, ends its block and makes FiberBlocks::run() return. Elsewhere it does nothing.
void abandon_fibers();

}  // namespace cp::cpu
