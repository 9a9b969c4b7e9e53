// Runs a grid: each thread of a block goes on until it ends, polls or reaches a barrier.
#include "machine.hpp"

#include <cuda.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <set>

#include "stand_in/memory.hpp"
#include "stand_in/sharing.hpp"
#include "support/text.hpp"

namespace stand_in::ptx {
namespace {

using State = Thread::State;

constexpr size_t bytes_for_calls = 16 << 10;
constexpr uint64_t junk = 0xCDCDCDCDCDCDCDCD;

size_t frame_words(const Function& function) {
  return (aligned(function.slots * sizeof(uint64_t)) + function.memory_bytes) / sizeof(uint64_t);
}

// Steps to the next index, x first. False if that wraps round to zero.
bool advance(Dimensions& index, const Dimensions& size) {
  for (int axis = 0; axis < 3; ++axis) {
    if (++index[axis] < size[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

void resume(Thread& thread) {
  for (thread.state = State::running; thread.state == State::running;) {
    const Op& op = *thread.next++;
    if (static_cast<bool>(thread.slots[op.guard] & 1) != op.skipped_if) op.run(thread, op);
  }
}

// `threads` is room that lasts from block to block. A thread that ends at once leaves its place to the next.
void run_block(Block& block, std::vector<Thread>& threads) {
  const Function& kernel = *block.grid.kernel;
  size_t paused = 0;
  Dimensions index{};
  do {
    if (paused == threads.size()) {
      threads.push_back({.block = &block});
      threads.back().stack.assign(frame_words(kernel) + (kernel.calls ? bytes_for_calls / 8 : 0), junk);
    }
    Thread& thread = threads[paused];
    thread.index = index;
    thread.enter(kernel, thread.stack.data());
    resume(thread);
    paused += thread.state != State::ended;
  } while (advance(index, block.grid.threads));

  const auto first = threads.begin();
  const auto last = first + static_cast<ptrdiff_t>(paused);
  const auto any = [&](State state) {
    return std::any_of(first, last, [&](const Thread& thread) { return thread.state == state; });
  };
  // A barrier opens once every thread has reached it or ended.
  while (any(State::polling) || any(State::at_barrier)) {
    const State resumed = any(State::polling) ? State::polling : State::at_barrier;
    // On a GPU, the block that this one waits for runs beside it. Here it may need this one's core.
    if (resumed == State::polling && block.grid.cooperative) std::this_thread::yield();
    for (auto thread = first; thread != last; ++thread) {
      if (thread->state == resumed) resume(*thread);
    }
  }
}

}  // namespace

void fault(int result, const std::string& cause) {
  std::fprintf(stderr, "CUDA stand-in: a kernel faults: %s\n", cause.c_str());
  throw Refusal{result};
}

size_t Function::static_shared_bytes() const {
  std::map<size_t, size_t> all;
  std::set<const Function*> seen{this};
  for (std::vector<const Function*> left{this}; !left.empty();) {
    const Function& function = *left.back();
    left.pop_back();
    all.insert(function.shared.begin(), function.shared.end());
    for (const Function* callee : function.callees) {
      if (seen.insert(callee).second) left.push_back(callee);
    }
  }
  size_t bytes = 0;
  for (const auto& [offset, size] : all) bytes += aligned(size);
  return bytes;
}

void Block::look_up(uint64_t address, size_t bytes) {
  Span span;
  if (const auto range = range_at(bytes_at(address))) {
    require_reach(grid.device, range->start);
    span = {address_of(range->start), range->size};
  } else if (grid.reaches_pageable) {
    const size_t page = getpagesize();
    unsigned char resident = 0;
    const bool mapped = mincore(bytes_at(address / page * page), page, &resident) == 0;
    if (mapped) span = {address / page * page, page};
  }
  if (!span.holds(address, bytes))
    fault(CUDA_ERROR_ILLEGAL_ADDRESS,
          cp::cat("the device cannot reach ", bytes, " bytes at ", cp::hex(address)));
  reached = {span, reached[0]};
}

void Thread::enter(const Function& function, uint64_t* frame) {
  if (frame_words(function) > static_cast<size_t>(stack.data() + stack.size() - frame))
    fault(CUDA_ERROR_ILLEGAL_ADDRESS, "its stack is full");
  slots = frame;
  slots[zero_slot] = 0;
  slots[memory_slot] = address_of(frame) + aligned(function.slots * sizeof(uint64_t));
  slots[arguments_slot] = address_of(block->grid.arguments);
  slots[dynamic_shared_slot] = block->grid.static_shared_bytes;
  next = function.code.data();
}

void run_blocks(const Grid& grid, uint64_t first, uint64_t end) {
  const size_t shared_bytes = grid.static_shared_bytes + grid.dynamic_shared_bytes;
  std::vector<uint64_t> shared(aligned(shared_bytes) / sizeof(uint64_t), junk);
  const uint64_t row = first / grid.blocks[0];
  Block block{grid,
              {address_of(shared.data()), shared_bytes},
              {static_cast<unsigned>(first % grid.blocks[0]), static_cast<unsigned>(row % grid.blocks[1]),
               static_cast<unsigned>(row / grid.blocks[1])}};
  std::vector<Thread> threads;
  for (; first < end; ++first, advance(block.index, grid.blocks)) run_block(block, threads);
}

}  // namespace stand_in::ptx
