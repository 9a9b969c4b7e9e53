#include "targets/cpu/lockstep/estimates.hpp"

#include <algorithm>

#include "targets/cpu/lockstep/memory.hpp"

namespace cp::cpu::lockstep {
namespace {

// Lanes that leave a loop early stand idle, so the estimate must promise this much.
constexpr double least_gain = 2.5;

bool holds_everywhere(const Shapes& shapes,
                      const std::function<bool(const llvm::Instruction&, size_t)>& test) {
  for (size_t block = 0; block < shapes.flow.exit; ++block) {
    const auto passes = [&](const llvm::Instruction& each) { return test(each, block); };
    if (!std::ranges::all_of(shapes.thread.blocks[block].instructions, passes)) return false;
  }
  return true;
}

bool is_simple(const llvm::Instruction& instruction, size_t block, const Shapes& shapes,
               const llvm::Module& module) {
  return shapes.depth(block) == 0 &&
         (is_lane_wise(instruction, module) || is_plain_access(instruction) || is_hint(instruction) ||
          is_one_of(instruction.opcode, {"phi", "br", "ret", "alloca"}));
}

bool is_side_by_side(const llvm::Instruction& access, const Shapes& shapes, const llvm::Module& module) {
  if (shapes.is_cell(access.operands.back().text)) return true;
  const std::string& type = access.opcode == "load" ? access.type : access.operands[0].type;
  const auto stride = shapes.stride(access.operands.back().text);
  return is_element(type) && stride && fits_one_access(*stride, module.layout(type).size);
}

bool is_control(const llvm::Instruction& instruction) {
  return is_one_of(instruction.opcode, {"phi", "br", "ret", "switch", "unreachable", "alloca"});
}

// In instructions, roughly.
double scalar_cost(const llvm::Instruction& instruction) {
  if (is_one_of(instruction.opcode, {"atomicrmw", "cmpxchg"})) return 40;
  if (instruction.opcode == "call") return instruction.is_call("@llvm.") ? 2 : 30;
  if (is_one_of(instruction.opcode, {"phi", "bitcast", "alloca"})) return 0;
  if (is_one_of(instruction.opcode, {"getelementptr", "zext", "sext", "trunc"})) return 0.25;
  return instruction.opcode.ends_with("div") ? 5 : 1;
}

}  // namespace

// Under a mask, LLVM's vectoriser reads an address that all lanes share with a gather. And it keeps the mask
// when all lanes are active, which on AMD's processors makes reading from main memory several times as slow.
bool suits_vectoriser(const Shapes& shapes, const llvm::Module& module, bool masked) {
  return holds_everywhere(shapes, [&](const llvm::Instruction& each, size_t block) {
    const bool is_slow = (masked || block != 0) && each.opcode == "load" &&
                         !each.operands[0].text.starts_with("%cp.slot.") &&
                         (shapes.is_uniform(each.result, block) || !shapes.is_in_cache(each));
    return !is_slow && is_simple(each, block, shapes, module);
  });
}

size_t work_to_compile(const Shapes& shapes, const llvm::Module& module) {
  constexpr size_t loop_over_lanes = 6;  // Most accesses have one too, for addresses that turn out scattered.
  size_t work = 0;
  for (size_t block = 0; block < shapes.flow.exit; ++block) {
    for (const llvm::Instruction& each : shapes.thread.blocks[block].instructions) {
      const bool is_short = is_lane_wise(each, module) || is_control(each) || is_hint(each) ||
                            (!each.result.empty() && shapes.is_uniform(each.result, block)) ||
                            (is_plain_access(each) && shapes.is_cell(each.operands.back().text));
      work += is_short ? 1 : loop_over_lanes;
    }
  }
  return work;
}

bool gains_much(const Shapes& shapes, const llvm::Module& module, int level) {
  if (work_to_compile(shapes, module) > most_work_to_compile) return false;
  const int lanes = lanes_in(Group::piece_of_row);
  const double registers = level >= 4 ? 1.5 : 3;  // For each vector, with some of 64-bit lanes.
  double scalar = 0;
  double vector = 0;
  for (size_t block = 0; block < shapes.flow.exit; ++block) {
    if (!shapes.flow.returns[block]) continue;  // What ends in a trap hardly ever runs.
    const double rounds = 1 << 3 * std::min<size_t>(shapes.depth(block), 4);
    for (const llvm::Instruction& each : shapes.thread.blocks[block].instructions) {
      const double once = scalar_cost(each);
      double all = 30 + lanes * (once + 3);  // A lane at a time.
      if (!each.result.empty() && shapes.is_uniform(each.result, block))
        all = once;
      else if (is_lane_wise(each, module))
        all = once * registers;
      else if (is_control(each))
        all = 2 * registers;
      else if (is_plain_access(each) && is_side_by_side(each, shapes, module))
        all = 2 + registers;
      scalar += rounds * lanes * once;
      vector += rounds * all;
    }
  }
  return scalar >= least_gain * vector;
}

bool streams(const Shapes& shapes, const llvm::Module& module) {
  return holds_everywhere(shapes, [&](const llvm::Instruction& each, size_t block) {
    return is_simple(each, block, shapes, module) &&
           (!is_plain_access(each) || is_side_by_side(each, shapes, module));
  });
}

}  // namespace cp::cpu::lockstep
