// Branches, calls, barriers, and the special registers that tell a thread where it is.
#include <cuda.h>

#include <chrono>
#include <cstring>
#include <thread>

#include "instructions.hpp"
#include "support/text.hpp"

namespace stand_in::ptx {
namespace {

using State = Thread::State;

// The operand is the distance to the label.
void branch(Thread& thread, const Op& op) {
  thread.next = &op + static_cast<ptrdiff_t>(op.operands[0].offset);
}

// The operands are the callee, `count` arguments, and the results.
void call(Thread& thread, const Op& op) {
  const uint64_t target = thread.get(op.operands[0]);
  if (target == failed_assertion) fault(CUDA_ERROR_ASSERT, "an assertion failed");
  const auto& callee = *reinterpret_cast<const Function*>(target);
  const Function& caller = thread.calls.empty() ? *thread.block->grid.kernel : *thread.calls.back().callee;
  uint64_t* const outer = thread.slots;
  thread.calls.push_back({&callee, &op, outer});
  thread.enter(callee, reinterpret_cast<uint64_t*>(outer[memory_slot] + caller.memory_bytes));
  for (unsigned i = 0; i < op.count; ++i) {
    const auto [slot, offset] = op.operands[1 + i];
    const Place& place = callee.parameters.at(i);
    std::memcpy(bytes_at(thread.slots[memory_slot] + place.offset), bytes_at(outer[slot] + offset),
                place.size);
  }
}

void end(Thread& thread, const Op& /*op*/) {
  thread.state = State::ended;
  thread.calls.clear();
  thread.copies.clear();
}

void leave(Thread& thread, const Op& op) {
  if (thread.calls.empty()) return end(thread, op);
  const auto [callee, site, outer] = thread.calls.back();
  thread.calls.pop_back();
  const uint64_t memory = thread.slots[memory_slot];
  thread.slots = outer;
  thread.next = site + 1;
  size_t operand = 1 + site->count;
  for (const Place& place : callee->results)
    std::memcpy(bytes_at(thread.get(site->operands.at(operand++))), bytes_at(memory + place.offset),
                place.size);
}

// In PTX the results come first if there are any, and a prototype last if the callee is a register.
Op::Run decode_call(const Statement& statement, Op& op) {
  auto lists = statement.operands;
  const auto in_memory = [](const std::vector<Operand>& list) {
    return list.empty() || list[0].slot == memory_slot;
  };
  if (!in_memory(lists.at(0))) lists.insert(lists.begin(), std::vector<Operand>());
  lists.resize(3);
  if (!in_memory(lists[2])) return nullptr;
  op.count = lists[2].size();
  op.operands = lists[1];
  for (const int list : {2, 0}) op.operands.insert(op.operands.end(), lists[list].begin(), lists[list].end());
  return call;
}

uint64_t linear(const Dimensions& index, const Dimensions& size) {
  return (uint64_t{index[2] % size[2]} * size[1] + index[1] % size[1]) * size[0] + index[0] % size[0];
}

// `mode` is the axis.
template <auto read>
void read_special(Thread& thread, const Op& op) {
  thread.set(op.operands[0], read(thread, thread.block->grid, op.mode));
}

#define CP_SPECIAL(name, ...)                                                                      \
  {name, read_special<[]([[maybe_unused]] const Thread& thread, [[maybe_unused]] const Grid& grid, \
                         [[maybe_unused]] unsigned axis) { return (__VA_ARGS__); }>}

Op::Run decode_special(Statement& statement, Op& op) {
  static const auto& table = *new std::map<std::string_view, Op::Run>{
      CP_SPECIAL("%tid", thread.index[axis]),
      CP_SPECIAL("%ntid", grid.threads[axis]),
      CP_SPECIAL("%ctaid", thread.block->index[axis]),
      CP_SPECIAL("%nctaid", grid.blocks[axis]),
      CP_SPECIAL("%laneid", linear(thread.index, grid.threads) % 32),
      CP_SPECIAL("%cluster_ctarank", linear(thread.block->index, grid.cluster)),
      CP_SPECIAL("%cluster_nctarank", grid.cluster[0] * grid.cluster[1] * grid.cluster[2]),
      CP_SPECIAL("%globaltimer",
                 std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1))};
  const std::vector<std::string_view> parts = cp::split(statement.special, '.');
  op.mode = parts.size() > 1 ? parts[1][0] - 'x' : 0;
  statement.take_type();
  return statement.name == "mov" && op.mode < 3 && table.contains(parts[0]) ? table.at(parts[0]) : nullptr;
}

}  // namespace

Op::Run decode_control(Statement& statement, Op& op) {
  const std::string_view name = statement.name;
  if (!statement.special.empty()) return decode_special(statement, op);
  statement.take({".uni"});
  if (name == "bra") return branch;
  if (name == "call") return decode_call(statement, op);
  if (name == "ret") return leave;
  if (name == "exit") return end;
  if (name == "trap") return [](Thread&, const Op&) { fault(CUDA_ERROR_LAUNCH_FAILED, "it ran a trap"); };
  if (name == "nanosleep") {
    statement.take_type();
    return [](Thread& thread, const Op&) {
      std::this_thread::yield();
      thread.state = State::polling;
    };
  }
  // Kernels of one stream never overlap here, so there is nothing to wait for.
  if (name == "griddepcontrol" && statement.take({".wait", ".launch_dependents"}))
    return [](Thread&, const Op&) {};
  // Only the barrier of a whole block, which has no count of threads.
  if ((name == "bar" || name == "barrier") && op.operands.size() == 1 && statement.take({".sync"})) {
    statement.take({".cta", ".aligned"});
    return [](Thread& thread, const Op&) { thread.state = State::at_barrier; };
  }
  return nullptr;
}

}  // namespace stand_in::ptx
