#include "targets/cpu/polls.hpp"

#include <algorithm>

#include "support/text.hpp"
#include "targets/cpu/accesses.hpp"
#include "targets/cpu/pauses.hpp"

namespace cp::cpu {
namespace {

// One loop of a function, and the questions that tell whether it waits for another thread.
class LoopCode {
 public:
  LoopCode(const llvm::Function& function, const ControlFlow& flow, const Loops::Loop& loop)
      : function_(function), flow_(flow), loop_(loop) {}

  bool has(const std::function<bool(const llvm::Instruction&)>& test) const {
    return std::ranges::any_of(loop_.blocks, [&](size_t block) { return holds(block, test); });
  }

  bool has_round_without_barrier() const {
    const auto stops = [&](size_t block) {
      return !loop_.blocks.contains(block) ||
             holds(block, [](const llvm::Instruction& each) { return each.callee == barrier_mark; });
    };
    return std::ranges::binary_search(flow_.reach(flow_.successors[loop_.header], stops), loop_.header);
  }

  // Whether the number of rounds may depend on an instruction of the loop that passes the test.
  bool end_depends_on(const std::function<bool(const llvm::Instruction&)>& test) const {
    std::map<std::string_view, std::pair<size_t, const llvm::Instruction*>> values;
    std::vector<const llvm::Instruction*> branches;
    std::vector<const llvm::Instruction*> pending;
    // Where branches choose between values, or decide whether an exit is tested at all, each of them counts.
    const auto add_branches = [&] {
      pending.insert(pending.end(), branches.begin(), branches.end());
      branches.clear();
    };
    bool exit_is_optional = false;
    for (const size_t block : loop_.blocks) {
      const auto& instructions = function_.blocks[block].instructions;
      for (const llvm::Instruction& each : instructions) values[each.result] = {block, &each};
      const bool exits = std::ranges::any_of(flow_.successors[block],
                                             [&](size_t next) { return !loop_.blocks.contains(next); });
      (exits ? pending : branches).push_back(&instructions.back());
      exit_is_optional |= exits && block != loop_.header && loop_.latches != std::vector{block};
    }
    if (exit_is_optional) add_branches();
    while (!pending.empty()) {
      const llvm::Instruction& instruction = *pending.back();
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

  // Whether the loop ends as soon as a compare-and-swap succeeds, and that always expects what it saw in the
  // round before. Such a loop updates a value, as atomicInc does, and needs no help from another thread.
  bool only_retries(const Definitions& definitions) const {
    const auto definition = [&](const llvm::Value& value) {
      const llvm::Instruction* found = definitions.find(value.text);
      while (found != nullptr && found->opcode == "bitcast")
        found = definitions.find(found->operands[0].text);
      return found;
    };
    // The compare-and-swap of which `value` is the old value (field 0) or the success (field 1), or null.
    const auto swap_of = [&](const llvm::Value& value, int field) -> const llvm::Instruction* {
      const llvm::Instruction* part = definition(value);
      if (part == nullptr || part->opcode != "extractvalue" || !part->text.ends_with(cat(", ", field)))
        return nullptr;
      const llvm::Instruction* whole = definition(part->operands[0]);
      return whole != nullptr && whole->opcode == "cmpxchg" ? whole : nullptr;
    };
    return std::ranges::any_of(loop_.blocks, [&](size_t block) {
      const llvm::Instruction& branch = function_.blocks[block].instructions.back();
      if (branch.opcode != "br" || branch.labels.size() != 2 ||
          loop_.blocks.contains(flow_.index(branch.labels[0]))) {
        return false;
      }
      const llvm::Instruction* swap = swap_of(branch.operands[0], 1);
      if (swap == nullptr || !holds(block, [&](const auto& each) { return &each == swap; })) return false;
      const llvm::Instruction* expected = definition(swap->operands[1]);
      if (!holds(loop_.header, [&](const auto& each) { return &each == expected && each.opcode == "phi"; }))
        return false;
      for (size_t i = 0; i < expected->labels.size(); ++i) {
        const bool from_last_round = loop_.blocks.contains(flow_.index(expected->labels[i]));
        if (from_last_round && swap_of(expected->operands[i], 0) != swap) return false;
      }
      return true;
    });
  }

  bool is_entered_only_at_header() const {
    return std::ranges::all_of(loop_.blocks, [&](size_t block) {
      return block == loop_.header || std::ranges::all_of(flow_.predecessors[block], [&](size_t from) {
               return loop_.blocks.contains(from);
             });
    });
  }

 private:
  bool holds(size_t block, const std::function<bool(const llvm::Instruction&)>& test) const {
    return std::ranges::any_of(function_.blocks[block].instructions, test);
  }

  const llvm::Function& function_;
  const ControlFlow& flow_;
  const Loops::Loop& loop_;
};

bool may_read(const llvm::Instruction& instruction) {
  return is_one_of(instruction.opcode, {"load", "atomicrmw", "cmpxchg"}) ||
         (instruction.opcode == "call" && !instruction.is_call("@llvm."));
}

std::vector<Loops::Loop> waiting_loops(const llvm::Function& function, const ControlFlow& flow,
                                       const llvm::Module& module) {
  const Accesses accesses(function, module);
  std::vector<Loops::Loop> loops = Loops(flow).list;
  std::erase_if(loops, [&](const Loops::Loop& loop) {
    const LoopCode code(function, flow, loop);
    return !code.has([&](const llvm::Instruction& each) { return accesses.lets_writes_show(each); }) ||
           !code.end_depends_on(may_read) || !code.has_round_without_barrier() ||
           code.only_retries(accesses.definitions());
  });
  return loops;
}

// A loop polls only once in this many rounds, since most loops that might wait only search, or walk a list.
constexpr unsigned rounds_between_polls = 32;

// Gives the loop's header a count of its rounds, and returns the value that says when to poll.
std::string count_rounds(llvm::Function& kernel, const ControlFlow& flow, const Loops::Loop& loop) {
  llvm::Block& header = kernel.blocks[loop.header];
  const std::string count = cat("%cp.rounds.", loop.header);
  std::vector<std::string> ways;
  for (const size_t from : flow.predecessors[loop.header]) {
    const llvm::Block& block = kernel.blocks[from];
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
void poll_if(llvm::Function& kernel, size_t block, const std::string& due) {
  auto& instructions = kernel.blocks[block].instructions;
  const auto test = std::ranges::find(instructions, due, &llvm::Instruction::result);
  const size_t at =
      test == instructions.end() ? count_phis(kernel.blocks[block]) : test - instructions.begin() + 1;
  const std::string poll = cat("%cp.poll.", block);
  const std::string rest = poll + ".done";
  kernel.split_block(block, at, rest);
  kernel.blocks[block].instructions.back() =
      llvm::Instruction(cat("br i1 ", due, ", label ", poll, ", label ", rest));
  kernel.blocks.insert(kernel.blocks.begin() + static_cast<ptrdiff_t>(block) + 1,
                       {poll, {call_of(poll_mark), llvm::Instruction("br label " + rest)}});
}

}  // namespace

void mark_polls(llvm::Function& kernel, const llvm::Module& module) {
  const ControlFlow flow(kernel);
  // From the last block to the first, since each poll adds blocks after its own.
  std::map<size_t, std::string, std::greater<>> conditions;
  for (const Loops::Loop& loop : waiting_loops(kernel, flow, module)) {
    const bool countable = LoopCode(kernel, flow, loop).is_entered_only_at_header();
    conditions[loop.header] = countable ? count_rounds(kernel, flow, loop) : "true";
  }
  for (const auto& [header, due] : conditions) poll_if(kernel, header, due);
}

bool may_wait(const llvm::Function& function, const llvm::Module& module) {
  return !waiting_loops(function, ControlFlow(function), module).empty();
}

bool waits_for_write(const llvm::Function& function, const llvm::Module& module) {
  const Accesses accesses(function, module);
  // A compare-and-swap that expects the value it last saw is a retry, which needs no help from other threads.
  const auto is_retry = [&](const llvm::Instruction& each) {
    return each.opcode == "cmpxchg" && accesses.definitions().find(each.operands[1].text) != nullptr;
  };
  const auto reads_afresh = [&](const llvm::Instruction& each) { return accesses.reads_afresh(each); };
  const ControlFlow flow(function);
  return std::ranges::any_of(Loops(flow).list, [&](const Loops::Loop& loop) {
    const LoopCode code(function, flow, loop);
    return code.end_depends_on(reads_afresh) && !code.has(is_retry);
  });
}

}  // namespace cp::cpu
