#include "targets/amd/atomics.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace cp::amd {
namespace {

constexpr std::string_view one_space = R"(syncscope("one-as"))";  // System scope, for one address space.

bool has_system_scope(const llvm::Instruction& atomic) {
  return atomic.text.find("syncscope(") == std::string::npos ||
         atomic.text.find(one_space) != std::string::npos;
}

// The clang of ROCm 7 marks each atomic as being on the device's own, ordinary memory, which needs no loop.
// Without the marks, its code generator makes one.
void forget_memory_kind(llvm::Instruction& atomic) {
  std::vector<std::string_view> parts = llvm::split_list(atomic.text);
  std::erase_if(parts, [](std::string_view part) {
    return part.starts_with("!amdgpu.no.fine.grained.memory") || part.starts_with("!amdgpu.no.remote.memory");
  });
  atomic.text = join(parts);
}

// IR that computes %new from %old and %value, for the operations for which ROCm 6 makes no loop; else empty.
std::string update_of(std::string_view operation, const std::string& type) {
  if (is_one_of(operation, {"and", "or", "xor", "sub"}))
    return cat("%new = ", operation, ' ', type, " %old, %value");
  if (operation == "uinc_wrap") {
    return cat("%step = add ", type, " %old, 1\n%wraps = icmp uge ", type,
               " %old, %value\n%new = select i1 %wraps, ", type, " 0, ", type, " %step");
  }
  if (operation != "udec_wrap") return "";
  // It wraps at 0 and above the value. One comparison finds both, since 0 - 1 is the largest number.
  return cat("%step = sub ", type, " %old, 1\n%wraps = icmp uge ", type,
             " %step, %value\n%new = select i1 %wraps, ", type, " %value, ", type, " %step");
}

// Replaces the atomic with a call of a function that has the loop, which it adds to `loops`.
void make_loop(llvm::Instruction& atomic, std::vector<llvm::Function>& loops) {
  const std::vector<std::string_view> parts = llvm::split_list(atomic.text);
  const std::vector<std::string_view> words = split(parts[0], ' ');
  const std::string_view volatility = words[1] == "volatile" ? "volatile " : "";
  const auto& [pointer, value] = std::tie(atomic.operands[0], atomic.operands[1]);
  const std::string update = update_of(words[volatility.empty() ? 1 : 2], value.type);
  if (update.empty()) return;

  const std::string_view scope = atomic.text.find(one_space) == std::string::npos ? "" : one_space;
  const std::string_view order = split(parts[1], ' ').back();
  // Ends both accesses: the order of the load, or of a compare-exchange that fails, and the alignment.
  const std::string relaxed = cat(" monotonic, ", parts.at(2), '\n');
  const std::string& type = value.type;
  const std::string name = cat("@cp.atomic.", loops.size());
  loops.push_back(llvm::parse_function(
      cat("define internal ", type, ' ', name, '(', pointer.type, " %at, ", type,
          " %value) alwaysinline nounwind {\n", "entry:\n%first = load atomic ", volatility, type, ", ",
          pointer.type, " %at ", scope, relaxed, "br label %try\ntry:\n%old = phi ", type,
          " [ %first, %entry ], [ %found, %try ]\n", update, "\n%pair = cmpxchg ", volatility, pointer.type,
          " %at, ", type, " %old, ", type, " %new ", scope, ' ', order, relaxed, "%found = extractvalue { ",
          type, ", i1 } %pair, 0\n%done = extractvalue { ", type, ", i1 } %pair, 1\n",
          "br i1 %done, label %end, label %try\nend:\nret ", type, " %old\n}\n")));
  atomic = llvm::Instruction(cat(atomic.result, " = call ", type, ' ', name, '(', pointer.type, ' ',
                                 pointer.text, ", ", type, ' ', value.text, ')'));
}

}  // namespace

void mark_memory_kinds(llvm::Module& module) {
  for (llvm::Function& function : module.functions) {
    for_each_instruction(function, [](llvm::Instruction& each) {
      if (each.opcode != "atomicrmw") return;
      forget_memory_kind(each);
      if (each.operands[1].type.starts_with('i') && !has_system_scope(each))
        each.text += ", !amdgpu.no.fine.grained.memory !{}, !amdgpu.no.remote.memory !{}";
    });
  }
}

void widen_system_atomics(llvm::Module& module) {
  std::vector<llvm::Function> loops;
  for (llvm::Function& function : module.functions) {
    for_each_instruction(function, [&](llvm::Instruction& each) {
      if (each.opcode != "atomicrmw" || !has_system_scope(each)) return;
      forget_memory_kind(each);
      // Address space 3 is __shared__ memory, which neither the host nor a peer can reach.
      if (each.operands[0].type != "ptr addrspace(3)") make_loop(each, loops);
    });
  }
  std::ranges::move(loops, std::back_inserter(module.functions));
}

}  // namespace cp::amd
