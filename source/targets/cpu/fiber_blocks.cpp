#include "targets/cpu/fiber_blocks.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "support/error.hpp"
#include "targets/cpu/code.hpp"
#include "targets/cpu/fiber.hpp"
#include "targets/cpu/scheduler.hpp"

namespace cp::cpu {
namespace {

// The threads of the block that a processor thread runs.
class Threads {
 public:
  // Returns false if a thread has faulted.
  bool run_block(const FiberBlocks& launch, BlockState& state) {
    launch_ = &launch;
    state_ = &state;
    const uint32_t count = state.block[0] * state.block[1] * state.block[2];
    if (std::exchange(unfinished_, true)) {
      for (auto& fiber : fibers_) fiber.reset();
    }
    paused_.holds = {};
    std::fill_n(first_numbers_.begin(), count, 0);
    int32_t due = state_of(Wait::turn);
    std::fill_n(paused_.state.begin(), count, due);
    for (;;) {
      int32_t least = finished;
      for (thread_ = 0; thread_ < count; ++thread_) {
        if (paused_.state[thread_] == due) take_turn();
        if (std::exchange(faulted_, false)) return false;
        least = std::min(least, paused_.state[thread_]);
      }
      if (least == finished) break;
      due = schedule(&paused_, count, least, &launch.rejoins);
    }
    unfinished_ = false;
    return true;
  }

  uint64_t pause(Wait wait, uint32_t number, WarpOperation operation, uint32_t mask, uint64_t value,
                 uint32_t lane) {
    const uint32_t own = thread_;
    paused_.state[own] = state_of(wait, static_cast<int32_t>((first_numbers_[own] + number) % region_limit));
    paused_.request[own] = static_cast<uint32_t>(operation) * request_operation_unit + lane % 32;
    paused_.mask[own] = mask;
    paused_.value[own] = static_cast<uint32_t>(value);
    paused_.wide_value[own] = value;
    fibers_[own]->suspend();
    const bool wide = operation == WarpOperation::wide_shuffle || operation == WarpOperation::match;
    return wide ? paused_.wide_value[own] : paused_.value[own];
  }

  void descend(int32_t numbers) { first_numbers_[thread_] += numbers; }

  [[noreturn]] void abandon() {
    faulted_ = true;
    fibers_[thread_]->end();
  }

  static thread_local Threads* on_fiber;  // Null while no fiber runs.

 private:
  static void run_thread() {
    Threads& threads = *on_fiber;
    threads.launch_->thread(threads.launch_->arguments, threads.state_);
    threads.paused_.state[threads.thread_] = finished;
  }

  // A thread gets a fiber when it starts and gives it back when it ends, so a kernel with no pause needs one.
  void take_turn() {
    const auto& size = state_->block;
    state_->thread_id = {thread_ % size[0], thread_ / size[0] % size[1], thread_ / size[0] / size[1]};
    std::unique_ptr<Fiber>& fiber = fibers_[thread_];
    const bool starts = fiber == nullptr;
    if (starts) {
      if (idle_.empty()) idle_.push_back(std::make_unique<Fiber>());
      fiber = std::move(idle_.back());
      idle_.pop_back();
    }
    on_fiber = this;
    starts ? fiber->start(run_thread) : fiber->resume();
    on_fiber = nullptr;
    if (paused_.state[thread_] == finished) idle_.push_back(std::move(fiber));
  }

  const FiberBlocks* launch_ = nullptr;
  BlockState* state_ = nullptr;
  uint32_t thread_ = 0;  // The one whose turn it is.
  bool faulted_ = false;
  bool unfinished_ = false;  // The last block failed, so threads may still hold fibers.
  PausedThreads paused_{};
  std::array<uint32_t, max_block_threads> first_numbers_{};  // Of the pauses in each thread's current call.
  std::array<std::unique_ptr<Fiber>, max_block_threads> fibers_;
  std::vector<std::unique_ptr<Fiber>> idle_;
};

thread_local Threads* Threads::on_fiber = nullptr;

}  // namespace

FiberBlocks::FiberBlocks(const Manifest::Kernel& kernel, EntryFunction* thread, const void* arguments,
                         uint32_t dynamic_bytes, uint32_t& rejoins, BlockState& state)
    : thread(thread), arguments(arguments), rejoins(rejoins) {
  for (const uint64_t bytes : kernel.shared_variables)
    variables_.push_back(bytes == 0 ? nullptr : allocate(bytes));
  state.static_shared = static_cast<void*>(variables_.data());
  state.dynamic_shared = allocate(dynamic_bytes);
}

// Each variable is an allocation of its own, so that AddressSanitizer knows its ends. Without that, it gets
// room on both sides, since a GPU lets an access a little out of bounds pass.
void* FiberBlocks::allocate(size_t bytes) {
  const size_t room = has_sanitizer() ? 0 : 4096;
  auto& owner = memory_.emplace_back();
  void* memory = nullptr;
  if (posix_memalign(&memory, memory_alignment, bytes + 2 * room) != 0) throw std::bad_alloc();
  owner.reset(memory);
  return static_cast<char*>(std::memset(memory, 0, bytes + 2 * room)) + room;
}

void FiberBlocks::Free::operator()(void* memory) const { std::free(memory); }

void FiberBlocks::run(const void* blocks, BlockState* state) {
  thread_local const auto threads = std::make_unique<Threads>();
  // The runtime may lower end_x while a block polls.
  while (threads->run_block(*static_cast<const FiberBlocks*>(blocks), *state) &&
         state->block_id[0] + 1 < state->end_x)
    ++state->block_id[0];
}

uint64_t pause_fiber(Wait wait, uint32_t number, WarpOperation operation, uint32_t mask, uint64_t value,
                     uint32_t lane) {
  return Threads::on_fiber->pause(wait, number, operation, mask, value, lane);
}

void descend(int32_t numbers) { Threads::on_fiber->descend(numbers); }

void abandon_fibers() {
  if (Threads::on_fiber != nullptr) Threads::on_fiber->abandon();
}

}  // namespace cp::cpu
