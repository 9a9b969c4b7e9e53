#include "targets/cpu/lockstep/shapes.hpp"

#include <algorithm>

#include "targets/cpu/context.hpp"
#include "targets/cpu/lockstep/writer.hpp"
#include "targets/cpu/math_calls.hpp"
#include "targets/cpu/regions.hpp"

namespace cp::cpu::lockstep {
namespace {

constexpr int64_t longest_stride = int64_t{1} << 40;  // So that no arithmetic on strides overflows.

std::optional<int64_t> signed_number(std::string_view text) {
  const bool negative = text.starts_with('-');
  const auto size = parse_number(text.substr(negative));
  if (!size || *size > longest_stride) return std::nullopt;
  return negative ? -static_cast<int64_t>(*size) : static_cast<int64_t>(*size);
}

std::optional<int64_t> scaled(std::optional<int64_t> stride, std::optional<int64_t> factor) {
  if (!stride || !factor || (*factor != 0 && std::abs(*stride) > longest_stride / std::abs(*factor)))
    return std::nullopt;
  return *stride * *factor;
}

std::optional<int64_t> sum(std::optional<int64_t> first, std::optional<int64_t> second) {
  return first && second ? scaled(*first + *second, 1) : std::nullopt;
}

// The stride after a division. A group mostly starts at a multiple of its size, so threadIdx.x / 32 has none.
std::optional<int64_t> divided(std::optional<int64_t> stride, std::optional<int64_t> divisor) {
  if (!stride || divisor.value_or(0) <= 0) return std::nullopt;
  if (*stride % *divisor == 0) return *stride / *divisor;
  return *divisor % (*stride * lanes_in(Group::piece_of_row)) == 0 ? std::optional<int64_t>(0) : std::nullopt;
}

std::optional<int64_t> power_of_two(std::optional<int64_t> exponent) {
  return exponent >= 0 && exponent <= 40 ? std::optional(int64_t{1} << *exponent) : std::nullopt;
}

}  // namespace

bool is_lane_wise(const llvm::Instruction& instruction, const llvm::Module& module) {
  if (instruction.result.empty() ||
      !std::ranges::all_of(instruction.operands, is_element, &llvm::Value::type) ||
      !is_element(module.result_type(instruction)))
    return false;
  if (instruction.is_call(math_prefix)) return true;
  if (instruction.is_call("@llvm.")) {
    const std::string_view name = std::string_view(instruction.callee).substr(std::size("@llvm.") - 1);
    return is_one_of(
        name.substr(0, name.rfind('.')),
        {"abs",  "bitreverse", "bswap",    "ceil",      "copysign", "ctlz",      "ctpop",  "cttz",
         "fabs", "floor",      "fma",      "fmuladd",   "fshl",     "fshr",      "maxnum", "minnum",
         "rint", "round",      "smax",     "nearbyint", "smin",     "sqrt",      "trunc",  "umax",
         "umin", "sadd.sat",   "ssub.sat", "uadd.sat",  "usub.sat", "is.fpclass"});
  }
  return is_one_of(
      instruction.opcode,
      {"add",    "sub",    "mul",     "udiv",   "sdiv",    "urem",     "srem",     "shl",          "lshr",
       "ashr",   "and",    "or",      "xor",    "fneg",    "fadd",     "fsub",     "fmul",         "fdiv",
       "icmp",   "fcmp",   "select",  "freeze", "trunc",   "zext",     "sext",     "fptoui",       "fptosi",
       "uitofp", "sitofp", "fptrunc", "fpext",  "bitcast", "ptrtoint", "inttoptr", "getelementptr"});
}

bool is_plain_access(const llvm::Instruction& instruction) {
  return is_one_of(instruction.opcode, {"load", "store"}) && !llvm::has_word(instruction.text, "volatile") &&
         !llvm::has_word(instruction.text, "atomic");
}

bool is_hint(const llvm::Instruction& instruction) {
  return instruction.is_call("@llvm.assume") || instruction.is_call("@llvm.experimental.noalias.");
}

bool Shapes::stops(size_t block) const {
  const llvm::Instruction& last = thread.blocks[block].instructions.back();
  return group == Group::warp && last.opcode == "ret" &&
         signed_number(last.operands[0].text) < state_of(Wait::barrier);
}

Shapes::Shapes(const llvm::Function& thread, const llvm::Module& module, Group group)
    : thread(thread),
      group(group),
      flow(thread),
      definitions(thread),
      module_(module),
      loops_(flow),
      loop_of_(flow.exit),
      nested_(flow.exit),
      varying_{"%cp.item", thread_id.value(0)},
      strides_{{"%cp.item", 1}, {thread_id.value(0), 1}} {
  if (group == Group::warp) varying_.insert({thread_id.value(1), thread_id.value(2)});
  nest();
  for (size_t block = 0; block < flow.exit; ++block) {
    for (const llvm::Instruction& each : thread.blocks[block].instructions) {
      if (!each.result.empty()) block_of_[each.result] = block;
      if (is_one_of(each.opcode, {"phi", "alloca"}) && !is_element(each.type)) can_run_in_step_ = false;
      if (each.opcode == "switch" && !is_element(each.operands[0].type)) can_run_in_step_ = false;
      if (each.opcode == "alloca" && !each.result.starts_with(cell_prefix)) can_run_in_step_ = false;
    }
  }
  find_varying();
  for (const size_t block : flow.forward_order()) {
    for (const llvm::Instruction& each : thread.blocks[block].instructions) {
      for (size_t i = 0; i < each.operands.size(); ++i) {
        // A phi's operand is read where the lanes come from.
        const size_t user = each.opcode == "phi" ? flow.index(each.labels[i]) : block;
        if (is_left_behind(each.operands[i].text, user)) outliving_.insert(each.operands[i].text);
      }
      if (is_left_behind(each.callee, block)) outliving_.insert(each.callee);
      // A cell has the stride of the first value that is stored in it.
      if (each.opcode == "store" && is_cell(each.operands[1].text))
        strides_.try_emplace(each.operands[1].text, stride(each.operands[0].text));
      if (varying_.contains(each.result) && each.opcode != "alloca")
        strides_[each.result] = guess_stride(each);
    }
  }
}

void Shapes::nest() {
  for (const Loops::Loop& loop : loops_.list) {  // Inner loops come later.
    for (const size_t block : loop.blocks) {
      loop_of_[block] = &loop;
      for (const size_t from : flow.predecessors[block])
        can_run_in_step_ &= block == loop.header || loop.blocks.contains(from);
    }
  }
  const std::vector<size_t> dominators = flow.dominators();
  for (const size_t block : flow.forward_order()) {
    if (block == 0) continue;
    size_t outer = dominators[block];
    // The other lanes must know at once that some have stopped. So a block where they stop runs straight
    // after the one before it, even if that is in a loop.
    if (stops(block)) {
      loop_of_[block] = loop_of_[outer];
      nested_[outer].insert(nested_[outer].begin(), block);
      continue;
    }
    const auto left = std::ranges::find_if(loops_.list, [&](const Loops::Loop& loop) {
      return loop.blocks.contains(outer) && !loop.blocks.contains(block);
    });
    if (left != loops_.list.end()) outer = left->header;
    nested_[outer].push_back(block);
  }
}

bool Shapes::is_cell(std::string_view pointer) const {
  const llvm::Instruction* definition = definitions.find(pointer);
  return definition != nullptr && definition->opcode == "alloca";
}

bool Shapes::is_in_cache(const llvm::Instruction& access) const {
  return std::ranges::all_of(
      definitions.origins(access.operands.back().text), [&](const std::string& origin) {
        return is_shared_memory(origin) || is_cell(origin) || origin.starts_with("%cp.slot.") ||
               is_one_of(origin, {"%cp.paused", "%cp.private"});
      });
}

bool Shapes::is_in_loop_of(size_t other, size_t block) const {
  return loop_of_[other] == nullptr ||
         (loop_of_[block] != nullptr && loop_of_[other]->blocks.contains(loop_of_[block]->header));
}

bool Shapes::is_left_behind(std::string_view value, size_t block) const {
  const auto home = block_of_.find(value);
  return home != block_of_.end() && !is_in_loop_of(home->second, block);
}

void Shapes::find_varying() {
  for (size_t known = 0; known != varying_.size();) {
    known = varying_.size();
    for (const size_t block : flow.forward_order()) {
      for (const llvm::Instruction& each : thread.blocks[block].instructions) {
        if (!each.result.empty() && !varying_.contains(each.result) && !stays_uniform(each, block))
          varying_.insert(each.result);
      }
    }
  }
}

bool Shapes::stays_uniform(const llvm::Instruction& instruction, size_t block) const {
  const auto& operands = instruction.operands;
  const auto uniform = [&](const llvm::Value& operand) { return is_uniform(operand.text, block); };
  if (instruction.callee == passing_mark) return true;
  if (is_pause(instruction)) {
    const WarpOperation operation = pause_of(instruction).operation;
    if (operation == WarpOperation::active) return true;
    // A shuffle's lanes agree if they read one source lane, and a reduction's if they give one mask.
    return operation != WarpOperation::match && uniform(operands[operands.size() > 2 ? 2 : 0]);
  }
  // The lanes in a loop with one way in and one way round have all taken the same ways.
  const bool shared_by_lanes = instruction.opcode == "phi"
                                   ? operands.size() == (is_header(block) ? 2 : 1)
                                   : (instruction.opcode == "load" && is_element(instruction.type)) ||
                                         is_lane_wise(instruction, module_);
  return shared_by_lanes && std::ranges::all_of(operands, uniform);
}

std::optional<int64_t> Shapes::stride(std::string_view value) const {
  const auto found = strides_.find(value);
  return found == strides_.end() ? 0 : found->second;
}

std::optional<int64_t> Shapes::guess_stride(const llvm::Instruction& instruction) const {
  const auto& [opcode, operands] = std::tie(instruction.opcode, instruction.operands);
  if (operands.empty() || is_one_of(opcode, {"atomicrmw", "cmpxchg"})) return std::nullopt;
  if (opcode == "getelementptr") return address_stride(instruction);
  const auto of = [&](size_t operand) { return stride(operands[operand].text); };
  if (opcode == "load" && is_cell(operands[0].text)) return of(0);
  // Take the first operand that has a stride. One from a loop's previous round has no guess yet, so counts as
  // 0.
  if (is_one_of(opcode, {"phi", "select"}) || instruction.is_call("@llvm.")) {
    for (size_t i = opcode == "select"; i < operands.size(); ++i) {
      if (of(i) != 0) return of(i);
    }
    return 0;
  }
  if (std::ranges::all_of(operands, [&](const llvm::Value& each) { return stride(each.text) == 0; }))
    return 0;
  if (is_one_of(opcode, {"zext", "sext", "trunc", "bitcast", "freeze", "ptrtoint", "inttoptr"})) return of(0);
  if (operands.size() != 2) return std::nullopt;
  const std::optional<int64_t> constant = signed_number(operands[1].text);
  if (is_one_of(opcode, {"add", "or"})) return sum(of(0), of(1));
  if (opcode == "sub") return sum(of(0), scaled(of(1), -1));
  if (opcode == "mul") return scaled(of(0), constant);
  if (opcode == "shl") return scaled(of(0), power_of_two(constant));
  if (is_one_of(opcode, {"lshr", "ashr"})) return divided(of(0), power_of_two(constant));
  if (is_one_of(opcode, {"udiv", "sdiv"})) return divided(of(0), constant);
  if (is_one_of(opcode, {"urem", "srem"}) && of(1) == 0) return of(0);
  if (opcode == "and" && of(1) == 0)
    return of(0) == 1 && constant.value_or(-1) % lanes_in(Group::piece_of_row) == 0 ? 0 : of(0);
  return std::nullopt;
}

std::optional<int64_t> Shapes::address_stride(const llvm::Instruction& address) const {
  std::optional<int64_t> total = stride(address.operands[0].text);
  std::string type = address.type;
  for (size_t i = 1; i < address.operands.size(); ++i) {
    const std::string& index = address.operands[i].text;
    if (i > 1) type = module_.member(type, parse_number(index).value_or(0)).first;
    if (stride(index) != 0) total = sum(total, scaled(stride(index), module_.layout(type).size));
  }
  return total;
}

}  // namespace cp::cpu::lockstep
