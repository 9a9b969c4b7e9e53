#include "targets/spirv/faults.hpp"

#include <algorithm>

#include "ir/llvm/metadata.hpp"
#include "policy/syntax/names.hpp"
#include "support/text.hpp"

namespace cp::spirv {

bool is_fault(const llvm::Instruction& instruction) {
  return is_one_of(instruction.callee, {"@__cp_fault", "@llvm.trap"});
}

void report_faults(llvm::Function& kernel, llvm::Module& module) {
  if (!any_instruction(kernel, is_fault)) return;
  const std::string symbol = llvm::symbol_of(kernel.name);
  const std::string shown = policy::display_name(symbol) + '\0';
  const std::string name = llvm::name_of('@', "cp.name." + symbol);
  module.globals.push_back({name, "internal addrspace(1)", "constant", cat('[', shown.size(), " x i8]"),
                            'c' + llvm::in_quotes(shown), ", align 1"});
  for (llvm::Block& block : kernel.blocks) {
    auto& instructions = block.instructions;
    const auto fault = std::ranges::find_if(instructions, is_fault);
    if (fault == instructions.end()) continue;
    const std::string arguments = fault->operands.empty()
                                      ? "ptr addrspace(4) null, ptr addrspace(4) null, i32 0"
                                      : join(fault->arguments(), ", ");
    *fault = llvm::Instruction(
        cat("call spir_func void @__cp_report_fault(ptr addrspace(4) addrspacecast (ptr addrspace(1) ", name,
            " to ptr addrspace(4)), ", arguments, ')'));
    if (instructions.back().opcode == "unreachable") instructions.back() = llvm::Instruction("ret void");
  }
}

}  // namespace cp::spirv
