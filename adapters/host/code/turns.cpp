#include "turns.hpp"

#include <algorithm>

#include "control_flow.hpp"
#include "neighbours.hpp"
#include "pauses.hpp"
#include "policy/llvm/access.hpp"
#include "support/text.hpp"

namespace cp::host {
namespace {

// What an instruction does to memory that other threads can reach.
using Effects = unsigned;
constexpr Effects reads = 1;
constexpr Effects writes = 2;
constexpr Effects reads_volatile = 4;
constexpr Effects writes_volatile = 8;

// The earlier effects of other lanes that must be over before an instruction with these starts.
Effects conflicts_of(Effects effects) {
  return (effects & reads ? writes_volatile : 0) | (effects & writes ? reads_volatile | writes_volatile : 0) |
         (effects & reads_volatile ? writes | writes_volatile : 0) | (effects & writes_volatile ? ~0U : 0);
}

bool is_volatile(const ir::Access& access) {
  return (access.requested & CP_ACCESS_VOLATILE) != 0 || ir::has_word(access.instruction->text, "volatile");
}

ir::Instruction call_of(std::string_view mark) { return ir::Instruction(cat("call void ", mark, "()")); }

// Tells what a function's instructions do to memory. It points into the function.
class Accesses {
 public:
  Accesses(const ir::Function& function, const ir::Module& module, std::set<std::string> as_volatile = {})
      : module_(module), definitions_(function), as_volatile_(std::move(as_volatile)) {}

  const Definitions& definitions() const { return definitions_; }

  Effects effects(const ir::Instruction& instruction) const {
    const auto access = ir::access_of(instruction);
    if (!access) return calls_kernel_code(instruction) ? reads | writes : 0;
    const auto effect = [&](const std::optional<ir::Value>& pointer, Effects plain,
                            Effects in_step) -> Effects {
      if (!pointer || is_local(pointer->text)) return 0;
      return is_volatile(*access) || as_volatile_.contains(pointer->text) ? in_step : plain;
    };
    return effect(access->source, reads, reads_volatile) |
           effect(access->destination, writes, writes_volatile);
  }

  // Whether it is a read that the compiler must repeat each time.
  bool reads_afresh(const ir::Instruction& instruction) const {
    const auto access = ir::access_of(instruction);
    if (!access || (!access->ordered && access->requested == 0)) return false;
    return access->shape == ir::Access::Shape::atomic || (access->source && !is_local(access->source->text));
  }

  // Whether a loop that holds it can see what other threads write meanwhile.
  bool lets_writes_show(const ir::Instruction& instruction) const {
    return reads_afresh(instruction) || instruction.opcode == "fence" || instruction.callee == "asm" ||
           instruction.callee == cat('@', yield_symbol) || calls_kernel_code(instruction) ||
           (is_pause(instruction) && instruction.callee != barrier_mark);
  }

 private:
  bool is_local(const std::string& pointer) const {
    return std::ranges::all_of(definitions_.origins(pointer), [&](const std::string& origin) {
      const ir::Instruction* definition = definitions_.find(origin);
      return definition != nullptr && definition->opcode == "alloca";
    });
  }

  bool calls_kernel_code(const ir::Instruction& instruction) const {
    if (!instruction.is_call("@")) return instruction.is_call("%");
    const ir::Function* callee = module_.function(instruction.callee);
    return callee != nullptr && !callee->blocks.empty();
  }

  const ir::Module& module_;
  Definitions definitions_;
  std::set<std::string> as_volatile_;
};

bool joins_whole_warp(const ir::Instruction& instruction) {
  return is_pause(instruction) && (instruction.operands.empty() || instruction.operands[0].text == "-1");
}

// For each block, the instructions that need a turn before them.
std::vector<std::set<size_t>> find_turns(const ir::Function& kernel, const Accesses& accesses) {
  const ControlFlow flow(kernel);
  std::vector<std::set<size_t>> turns(flow.exit);
  std::vector<Effects> on_entering(flow.exit + 1);  // Since the last pause.
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t block = 0; block < flow.exit; ++block) {
      const auto& instructions = kernel.blocks[block].instructions;
      Effects seen = on_entering[block];
      for (size_t at = 0; at < instructions.size(); ++at) {
        const Effects effects = accesses.effects(instructions[at]);
        if ((seen & conflicts_of(effects)) != 0 || instructions[at].callee == active_lanes_mark)
          turns[block].insert(at);
        if (turns[block].contains(at) || joins_whole_warp(instructions[at])) seen = 0;
        seen |= effects;
      }
      for (const size_t next : flow.successors[block]) {
        changed |= (seen & ~on_entering[next]) != 0 && next <= block;
        on_entering[next] |= seen;
      }
    }
  }
  return turns;
}

// One loop of a function, and the questions that tell whether it waits for another thread.
class LoopCode {
 public:
  LoopCode(const ir::Function& function, const ControlFlow& flow, const Loops::Loop& loop)
      : function_(function), flow_(flow), loop_(loop) {}

  bool has(const std::function<bool(const ir::Instruction&)>& test) const {
    return std::ranges::any_of(loop_.blocks, [&](size_t block) { return holds(block, test); });
  }

  bool has_round_without_barrier() const {
    const auto stops = [&](size_t block) {
      return !loop_.blocks.contains(block) ||
             holds(block, [](const ir::Instruction& each) { return each.callee == barrier_mark; });
    };
    return std::ranges::binary_search(flow_.reach(flow_.successors[loop_.header], stops), loop_.header);
  }

  // Whether the number of rounds may depend on an instruction of the loop that passes the test.
  bool end_depends_on(const std::function<bool(const ir::Instruction&)>& test) const {
    std::map<std::string_view, std::pair<size_t, const ir::Instruction*>> values;
    std::vector<const ir::Instruction*> branches;
    std::vector<const ir::Instruction*> pending;
    // Where branches choose between values, or decide whether an exit is tested at all, each of them counts.
    const auto add_branches = [&] {
      pending.insert(pending.end(), branches.begin(), branches.end());
      branches.clear();
    };
    bool exit_is_optional = false;
    for (const size_t block : loop_.blocks) {
      const auto& instructions = function_.blocks[block].instructions;
      for (const ir::Instruction& each : instructions) values[each.result] = {block, &each};
      const bool exits = std::ranges::any_of(flow_.successors[block],
                                             [&](size_t next) { return !loop_.blocks.contains(next); });
      (exits ? pending : branches).push_back(&instructions.back());
      exit_is_optional |= exits && block != loop_.header && loop_.latches != std::vector{block};
    }
    if (exit_is_optional) add_branches();
    while (!pending.empty()) {
      const ir::Instruction& instruction = *pending.back();
      pending.pop_back();
      if (test(instruction)) return true;
      for_each_use(instruction, [&](std::string_view name) {
        const auto value = values.extract(name);
        if (value.empty()) return;
        const auto [block, definition] = value.mapped();
        pending.push_back(definition);
        if (definition->opcode == "phi" && (block != loop_.header || loop_.latches.size() > 1))
          add_branches();
      });
    }
    return false;
  }

  bool is_entered_only_at_header() const {
    return std::ranges::all_of(loop_.blocks, [&](size_t block) {
      return block == loop_.header || std::ranges::all_of(flow_.predecessors[block], [&](size_t from) {
               return loop_.blocks.contains(from);
             });
    });
  }

 private:
  bool holds(size_t block, const std::function<bool(const ir::Instruction&)>& test) const {
    return std::ranges::any_of(function_.blocks[block].instructions, test);
  }

  const ir::Function& function_;
  const ControlFlow& flow_;
  const Loops::Loop& loop_;
};

bool may_read(const ir::Instruction& instruction) {
  return is_one_of(instruction.opcode, {"load", "atomicrmw", "cmpxchg"}) ||
         (instruction.opcode == "call" && !instruction.is_call("@llvm."));
}

// Most loops that might wait do not: they retry a compare-and-swap, or walk a list. So a loop polls only in
// one of this many rounds.
constexpr unsigned rounds_between_polls = 32;

// Gives the loop's header a count of its rounds, and returns the value that says when to poll.
std::string count_rounds(ir::Function& kernel, const ControlFlow& flow, const Loops::Loop& loop) {
  ir::Block& header = kernel.blocks[loop.header];
  const std::string count = cat("%cp.rounds.", loop.header);
  std::vector<std::string> ways;
  for (const size_t from : flow.predecessors[loop.header]) {
    const ir::Block& block = kernel.blocks[from];
    ways.insert(ways.end(), std::ranges::count(block.instructions.back().labels, header.label),
                cat("[ ", loop.blocks.contains(from) ? count + ".next" : "0", ", ", block.label, " ]"));
  }
  insert_lines(header, count_phis(header),
               cat(count, " = phi i32 ", join(ways), '\n', count, ".next = add i32 ", count, ", 1\n", count,
                   ".rest = urem i32 ", count, ".next, ", rounds_between_polls, '\n', count,
                   ".due = icmp eq i32 ", count, ".rest, 0"));
  return count + ".due";
}

// Makes a block start by polling if `due` holds. That is a constant, or a value from the block's start.
void poll_if(ir::Function& kernel, size_t block, const std::string& due) {
  auto& instructions = kernel.blocks[block].instructions;
  const auto test = std::ranges::find(instructions, due, &ir::Instruction::result);
  const size_t at =
      test == instructions.end() ? count_phis(kernel.blocks[block]) : test - instructions.begin() + 1;
  const std::string poll = cat("%cp.poll.", block);
  const std::string rest = poll + ".done";
  kernel.split_block(block, at, rest);
  kernel.blocks[block].instructions.back() =
      ir::Instruction(cat("br i1 ", due, ", label ", poll, ", label ", rest));
  kernel.blocks.insert(kernel.blocks.begin() + static_cast<ptrdiff_t>(block) + 1,
                       {poll, {call_of(poll_mark), ir::Instruction("br label " + rest)}});
}

}  // namespace

bool may_communicate(const ir::Function& function) {
  return any_instruction(function, [](const ir::Instruction& instruction) {
    const auto access = ir::access_of(instruction);
    return instruction.opcode == "fence" || (access && (access->ordered || access->requested != 0));
  });
}

void mark_turns(ir::Function& kernel, const ir::Module& module) {
  const auto turns = find_turns(kernel, {kernel, module, pointers_shared_by_neighbours(kernel, module)});
  for (size_t block = 0; block < turns.size(); ++block) {
    auto& instructions = kernel.blocks[block].instructions;
    for (auto at = turns[block].rbegin(); at != turns[block].rend(); ++at)
      instructions.insert(instructions.begin() + static_cast<ptrdiff_t>(*at), call_of(turn_mark));
  }
  // Lanes that skip a part of a loop must not start the next round before the others have ended this one.
  const ControlFlow flow(kernel);
  for (const Loops::Loop& loop : Loops(flow).list) {
    if (loop.blocks.size() == 1 ||
        std::ranges::all_of(loop.blocks, [&](size_t each) { return turns[each].empty(); }))
      continue;
    ir::Block& header = kernel.blocks[loop.header];
    insert_lines(header, count_phis(header), call_of(round_mark).str());
  }
}

void mark_polls(ir::Function& kernel, const ir::Module& module) {
  const ControlFlow flow(kernel);
  const Loops loops(flow);
  std::vector<const Loops::Loop*> waiting;
  const Accesses accesses(kernel, module);
  for (const Loops::Loop& loop : loops.list) {
    const LoopCode code(kernel, flow, loop);
    if (code.has([&](const ir::Instruction& each) { return accesses.lets_writes_show(each); }) &&
        code.end_depends_on(may_read) && code.has_round_without_barrier())
      waiting.push_back(&loop);
  }
  // From the last block to the first, since each poll adds blocks after its own.
  std::map<size_t, std::string, std::greater<>> conditions;
  for (const Loops::Loop* loop : waiting) {
    const bool countable = LoopCode(kernel, flow, *loop).is_entered_only_at_header();
    conditions[loop->header] = countable ? count_rounds(kernel, flow, *loop) : "true";
  }
  for (const auto& [header, due] : conditions) poll_if(kernel, header, due);
}

std::string why_it_must_pause(const ir::Function& function, const ir::Module& module) {
  if (any_instruction(function, is_pause)) return "has a barrier or a warp function";
  if (!may_communicate(function)) return {};
  const Accesses accesses(function, module);
  Effects all = 0;
  any_instruction(function, [&](const ir::Instruction& each) {
    all |= accesses.effects(each);
    return false;
  });
  if ((all & reads_volatile) != 0 && (all & writes_volatile) != 0) return "reads and writes volatile memory";
  // A compare-and-swap that expects the value it last saw is a retry, which needs no help from other threads.
  const auto is_retry = [&](const ir::Instruction& each) {
    return each.opcode == "cmpxchg" && accesses.definitions().find(each.operands[1].text) != nullptr;
  };
  const auto reads_afresh = [&](const ir::Instruction& each) { return accesses.reads_afresh(each); };
  const ControlFlow flow(function);
  for (const Loops::Loop& loop : Loops(flow).list) {
    const LoopCode code(function, flow, loop);
    if (code.end_depends_on(reads_afresh) && !code.has(is_retry)) return "waits in a loop for a write";
  }
  return {};
}

}  // namespace cp::host
