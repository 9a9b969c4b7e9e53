#include "targets/cpu/fiber_pauses.hpp"

#include <algorithm>
#include <utility>

#include "targets/clang/rewriter.hpp"
#include "targets/cpu/accesses.hpp"
#include "targets/cpu/context.hpp"
#include "targets/cpu/pauses.hpp"
#include "targets/cpu/polls.hpp"
#include "targets/cpu/turns.hpp"

namespace cp::cpu {
namespace {

using clang::Rewriter;
using Names = std::set<std::string>;

// Which functions a call may enter. One through a pointer may enter any whose address is taken.
class Calls {
 public:
  explicit Calls(const llvm::Module& module) {
    for (const llvm::Function& function : module.functions) {
      if (!function.blocks.empty() && !is_kernel(function)) defined_.insert(function.name);
    }
    const auto note = [&](std::string_view text) {
      llvm::for_each_name(text, "@", [&](std::string_view name) {
        if (defined_.contains(std::string(name))) addressed_.emplace(name);
      });
    };
    for (const llvm::Global& global : module.globals) note(global.value + global.suffix);
    for (const llvm::Function& function : module.functions) {
      any_instruction(function, [&](const llvm::Instruction& each) {
        for (const llvm::Value& operand : each.operands) note(operand.text);
        return false;
      });
    }
  }

  Names targets(const llvm::Instruction& call) const {
    if (call.callee.empty() || call.callee == "asm" || call.is_call("@llvm.") || is_pause(call)) return {};
    if (defined_.contains(call.callee)) return {call.callee};
    return call.is_call("%") ? addressed_ : Names();
  }

  bool may_enter(const llvm::Instruction& call, const Names& functions) const {
    return std::ranges::any_of(targets(call),
                               [&](const std::string& name) { return functions.contains(name); });
  }

  // The functions that pass the test, and those that may call one at any depth.
  Names reaching(const llvm::Module& module, const std::function<bool(const llvm::Function&)>& test) const {
    Names found;
    for (const llvm::Function& function : module.functions) {
      if (!function.blocks.empty() && test(function)) found.insert(function.name);
    }
    for (size_t known = 0; std::exchange(known, found.size()) != found.size();) {
      for (const llvm::Function& function : module.functions) {
        if (any_instruction(function, [&](const auto& each) { return may_enter(each, found); }))
          found.insert(function.name);
      }
    }
    return found;
  }

 private:
  Names defined_;
  Names addressed_;
};

// For each load of a local variable that is assigned only once, the value that it reads. The number that one
// of `indexing` returns is taken to grow with the lane, as threadIdx.x does.
std::map<std::string, std::string> values_of_loads(llvm::Function& function, const Names& indexing) {
  Names lane_numbers;
  std::map<std::string, Strings> assigned;
  for_each_instruction(function, [&](const llvm::Instruction& each) {
    if (each.opcode == "alloca") assigned[each.result];
    if (each.type == "i32" && indexing.contains(each.callee)) lane_numbers.insert(each.result);
  });
  for_each_instruction(function, [&](const llvm::Instruction& each) {
    if (each.opcode == "load" || each.is_debug_record() || each.is_call("@llvm.lifetime.")) return;
    for (size_t i = 0; i < each.operands.size(); ++i) {
      const auto variable = assigned.find(each.operands[i].text);
      if (variable == assigned.end()) continue;
      if (each.opcode == "store" && i == 1)
        variable->second.push_back(each.operands[0].text);
      else
        assigned.erase(variable);
    }
  });
  std::map<std::string, std::string> values;
  for_each_instruction(function, [&](const llvm::Instruction& each) {
    const auto variable = each.opcode == "load" ? assigned.find(each.operands[0].text) : assigned.end();
    if (variable == assigned.end() || variable->second.size() != 1) return;
    const std::string& value = variable->second[0];
    values[each.result] = lane_numbers.contains(value) ? thread_id.value(0) : value;
  });
  return values;
}

// mark_turns() expects optimised code with no calls that matter. So while it runs, the loads of simple
// variables are their values, and a call of one of `in_step` stands between two volatile stores.
void add_turns(llvm::Function& function, const llvm::Module& module, const Calls& calls, const Names& in_step,
               const Names& indexing) {
  // Its address differs for each lane.
  const llvm::Instruction stand_in("store volatile i8 0, ptr " + thread_id.value(0));
  const auto values = values_of_loads(function, indexing);
  std::map<std::string, llvm::Instruction> loads;
  Rewriter::rewrite(function, "turns", [&](const llvm::Instruction& each, Rewriter& out) {
    if (const auto value = values.find(each.result); value != values.end()) {
      loads.emplace(each.result, each);
      return out.finish("bitcast ", each.type, ' ', value->second, " to ", each.type);
    }
    if (!calls.may_enter(each, in_step)) return out.keep(each);
    for (const llvm::Instruction* part : {&stand_in, &each, &stand_in}) out.keep(*part);
  });
  mark_turns(function, module);
  Rewriter::rewrite(function, "turns", [&](const llvm::Instruction& each, Rewriter& out) {
    const auto load = loads.find(each.result);
    if (each.text != stand_in.text) out.keep(load == loads.end() ? each : load->second);
  });
}

void add_turns_and_polls(llvm::Module& module, const Calls& calls) {
  const Names indexing = calls.reaching(module, [](const llvm::Function& function) {
    return any_instruction(function, [](const llvm::Instruction& each) {
      return !each.operands.empty() && each.operands[0].text == thread_id.value(0);
    });
  });
  const Names in_step = calls.reaching(module, [&](const llvm::Function& function) {
    if ((effects_of(function, module) & (reads_volatile | writes_volatile)) != 0) return true;
    llvm::Function alone = function;
    add_turns(alone, module, calls, {}, indexing);
    return any_instruction(alone, [](const llvm::Instruction& each) { return each.callee == turn_mark; });
  });
  // mark_polls() takes any call of a defined function for one that may show another thread's writes.
  const Names showing = calls.reaching(module, [](const llvm::Function& function) {
    return may_communicate(function) || any_instruction(function, [](const llvm::Instruction& each) {
             return each.callee == "asm" || each.callee == cat('@', yield_symbol) ||
                    (is_pause(each) && each.callee != barrier_mark);
           });
  });
  llvm::Module outline{.types = module.types};
  for (const std::string& name : showing) outline.functions.push_back({.name = name, .blocks = {{}}});
  for (llvm::Function& function : module.functions) {
    if (function.blocks.empty()) continue;
    if (in_step.contains(function.name)) add_turns(function, module, calls, in_step, indexing);
    mark_polls(function, outline);
  }
}

// The scheduler resumes the earliest pause first, so pauses are numbered in program order, as if every call
// were inlined: a call takes as many numbers as its callee has, and the runtime adds the first to the
// callee's.
class Numbering {
 public:
  Numbering(const llvm::Module& module, const Calls& calls)
      : references_(module),
        calls_(calls),
        pausing_(calls.reaching(module, [](const auto& each) { return any_instruction(each, is_pause); })) {
    for (const std::string& name : pausing_) count(name);
  }

  // The number of a pause or the first of a call, within its function. 0 for any other instruction.
  uint32_t of(const llvm::Instruction& instruction) const {
    const auto found = numbers_.find(&instruction);
    return found == numbers_.end() ? 0 : found->second;
  }

 private:
  // More would not fit in a state. A call that would pass this, or a recursive one, shares its numbers.
  static constexpr uint32_t most_numbers = region_limit / 2;

  uint32_t count(const std::string& name) {
    if (!pausing_.contains(name)) return 0;
    if (const auto [known, fresh] = counts_.try_emplace(name, 0); !fresh) return known->second;
    uint32_t next = 1;
    for (const llvm::Instruction* each : in_program_order(*references_.function(name))) {
      uint32_t taken = 0;
      for (const std::string& target : calls_.targets(*each)) taken = std::max(taken, count(target));
      numbers_[each] = next;
      next += 1 + (next + taken < most_numbers ? taken : 0);
    }
    return counts_[name] = next;
  }

  std::vector<const llvm::Instruction*> in_program_order(const llvm::Function& function) const {
    const Loops loops((ControlFlow(function)));
    std::multimap<Loops::Place, const llvm::Instruction*> placed;
    for (size_t block = 0; block < function.blocks.size(); ++block) {
      for (const llvm::Instruction& each : function.blocks[block].instructions) {
        if (is_pause(each) || calls_.may_enter(each, pausing_))
          placed.emplace(each.callee == round_mark ? loops.end_of_loop(block) : loops.place(block), &each);
      }
    }
    std::vector<const llvm::Instruction*> order;
    order.reserve(placed.size());
    for (const auto& entry : placed) order.push_back(entry.second);
    return order;
  }

  llvm::References references_;
  const Calls& calls_;
  Names pausing_;
  std::map<std::string, uint32_t> counts_;
  std::map<const llvm::Instruction*, uint32_t> numbers_;
};

void write_pause(const llvm::Instruction& mark, uint32_t number, Rewriter& out) {
  const Pause pause = pause_of(mark);
  // A warp function takes a mask, a value and a source lane, or as many of those as it needs.
  const auto& given = mark.operands;
  std::string value = given.size() > 1 ? given[1].text : "0";
  if (given.size() > 1 && given[1].type == "i32") value = out.add("zext i32 ", value, " to i64");
  const std::string result =
      out.add("call i64 @", pause_symbol, "(i32 ", pause.wait, ", i32 ", number, ", i32 ", pause.operation,
              ", i32 ", given.empty() ? "-1" : given[0].text, ", i64 ", value, ", i32 ",
              given.size() > 2 ? given[2].text : "0", ')');
  if (!mark.result.empty())
    out.finish(mark.type == "i64" ? "bitcast" : "trunc", " i64 ", result, " to ", mark.type);
}

}  // namespace

void call_runtime_at_pauses(llvm::Module& module) {
  module.declare(cat("declare i64 @", pause_symbol, "(i32, i32, i32, i32, i64, i32) nounwind"));
  module.declare(cat("declare void @", descend_symbol, "(i32) nounwind"));
  const Calls calls(module);
  add_turns_and_polls(module, calls);
  const Numbering numbering(module, calls);
  for (llvm::Function& function : module.functions) {
    Rewriter::rewrite(function, "pause", [&](const llvm::Instruction& each, Rewriter& out) {
      const uint32_t number = numbering.of(each);
      if (number == 0) return out.keep(each);
      if (is_pause(each)) return write_pause(each, number, out);
      out.add_void("call void @", descend_symbol, "(i32 ", number, ')');
      out.keep(each);
      out.add_void("call void @", descend_symbol, "(i32 -", number, ')');
    });
  }
}

}  // namespace cp::cpu
