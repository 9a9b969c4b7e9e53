#include "targets/cpu/thread_number.hpp"

#include "targets/cpu/context.hpp"
#include "targets/cpu/control_flow.hpp"

namespace cp::cpu {

void use_thread_number(llvm::Function& kernel) {
  // From the outside in: each operation has one of the context's values as an operand.
  const std::pair<std::string_view, std::string> steps[] = {{"add", thread_id.value(0)},
                                                            {"mul", block_size.value(0)},
                                                            {"add", thread_id.value(1)},
                                                            {"mul", block_size.value(1)}};
  const Definitions definitions(kernel);
  const auto is = [&](const std::string& value, const std::string& index) {
    const llvm::Instruction* copy = definitions.find(value);
    return copy != nullptr && copy->opcode == "bitcast" && copy->operands[0].text == index;
  };
  const auto is_number = [&](std::string value) {
    for (const auto& [opcode, index] : steps) {
      const llvm::Instruction* step = definitions.find(value);
      if (step == nullptr || step->opcode != opcode || step->operands[0].type != "i32") return false;
      const bool is_first = is(step->operands[0].text, index);
      if (!is_first && !is(step->operands[1].text, index)) return false;
      value = step->operands[is_first ? 1 : 0].text;
    }
    return is(value, thread_id.value(2));
  };
  std::vector<llvm::Instruction*> found;
  for_each_instruction(kernel, [&](llvm::Instruction& each) {
    if (is_number(each.result)) found.push_back(&each);
  });
  for (llvm::Instruction* sum : found) *sum = llvm::Instruction(sum->result + " = trunc i64 %cp.item to i32");
}

}  // namespace cp::cpu
