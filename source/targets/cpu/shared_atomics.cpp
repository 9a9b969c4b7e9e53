#include "targets/cpu/shared_atomics.hpp"

#include <algorithm>

#include "targets/clang/rewriter.hpp"
#include "targets/cpu/context.hpp"
#include "targets/cpu/control_flow.hpp"

namespace cp::cpu {
namespace {

constexpr std::string_view one_thread = R"(syncscope("singlethread"))";

// The word that says what an atomicrmw does, such as "add".
std::string operation_of(const llvm::Instruction& atomic) {
  const std::string words = atomic.text.substr(0, atomic.text.find(" ptr "));
  return words.substr(words.rfind(' ') + 1);
}

bool has_plain_form(const llvm::Instruction& instruction) {
  return instruction.opcode == "cmpxchg" ||
         (instruction.opcode == "atomicrmw" &&
          is_one_of(operation_of(instruction), {"xchg", "add", "sub", "and", "or", "xor", "fadd", "fsub",
                                                "min", "max", "umin", "umax"}));
}

void unlock(const llvm::Instruction& atomic, clang::Rewriter& out) {
  const std::string& address = atomic.operands[0].text;
  const auto& [type, given] = atomic.operands[1];
  const std::string old = out.add("load volatile ", type, ", ptr ", address);
  const auto store = [&](const llvm::Value& value) {
    out.keep(llvm::Instruction(cat("store volatile ", value.type, ' ', value.text, ", ptr ", address)));
  };
  if (atomic.opcode == "cmpxchg") {
    const std::string equal = out.compare("icmp eq", type, old, given);
    store({type, out.select(equal, type, atomic.operands[2].text, old)});
    const std::string pair = cat("{ ", type, ", i1 } ");
    return out.finish("insertvalue ", pair, out.add("insertvalue ", pair, "poison, ", type, ' ', old, ", 0"),
                      ", i1 ", equal, ", 1");
  }
  const std::string operation = operation_of(atomic);
  if (operation.ends_with("min") || operation.ends_with("max")) {
    const std::string keeps =
        cat("icmp ", operation[0] == 'u' ? 'u' : 's', operation.ends_with("min") ? "lt" : "gt");
    store({type, out.select(out.compare(keeps, type, old, given), type, old, given)});
  } else {
    store({type, operation == "xchg" ? given : out.add(operation, ' ', type, ' ', old, ", ", given)});
  }
  out.finish("bitcast ", type, ' ', old, " to ", type);
}

}  // namespace

void mark_shared_atomics(llvm::Function& kernel) {
  std::vector<llvm::Instruction*> found;
  const Definitions definitions(kernel);
  for_each_instruction(kernel, [&](llvm::Instruction& each) {
    if (has_plain_form(each) &&
        std::ranges::all_of(definitions.origins(each.operands[0].text), is_shared_memory))
      found.push_back(&each);
  });
  for (llvm::Instruction* atomic : found) {
    Strings operands;
    for (const auto& [type, value] : atomic->operands) operands.push_back(cat(type, ' ', value));
    const bool swaps = atomic->opcode == "cmpxchg";
    atomic->text = cat(atomic->opcode, ' ', swaps ? "" : operation_of(*atomic) + ' ', join(operands), ' ',
                       one_thread, swaps ? " seq_cst seq_cst" : " seq_cst");
  }
}

void unlock_shared_atomics(llvm::Function& function) {
  const auto is_marked = [](const llvm::Instruction& each) {
    return has_plain_form(each) && each.text.find(one_thread) != std::string::npos;
  };
  if (!any_instruction(function, is_marked)) return;
  clang::Rewriter::rewrite(function, "unlocked", [&](const llvm::Instruction& each, clang::Rewriter& out) {
    is_marked(each) ? unlock(each, out) : out.keep(each);
  });
}

}  // namespace cp::cpu
