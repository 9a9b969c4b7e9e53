#include "targets/cpu/private_memory.hpp"

#include <algorithm>

#include "policy/syntax/names.hpp"
#include "support/error.hpp"
#include "targets/cpu/code.hpp"
#include "targets/cpu/context.hpp"
#include "targets/cpu/control_flow.hpp"

namespace cp::cpu {
namespace {

using Names = std::set<std::string, std::less<>>;

// The addresses derived from `root`, if the kernel only reads through them.
std::optional<Names> read_only_addresses(llvm::Function& kernel, const std::string& root) {
  Names addresses{root};
  bool only_read = true;
  for (size_t known = 0; known != addresses.size();) {
    known = addresses.size();
    for_each_instruction(kernel, [&](const llvm::Instruction& instruction) {
      for_each_use(instruction, [&](std::string_view name) {
        if (!addresses.contains(name)) return;
        if (instruction.opcode == "getelementptr") {
          addresses.insert(instruction.result);
        } else if (instruction.opcode != "load") {
          only_read &= instruction.is_call("@llvm.memcpy.") && instruction.operands.at(0).text != name;
        }
      });
    });
  }
  return only_read ? std::optional(addresses) : std::nullopt;
}

}  // namespace

Names copy_written_parameters(llvm::Function& kernel, const llvm::Module& module) {
  Names fixed;
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    const auto& parameter = kernel.parameters[i];
    const std::string_view type = value_type(parameter);
    if (type.empty()) continue;
    if (auto addresses = read_only_addresses(kernel, parameter.name)) {
      fixed.merge(*addresses);
      continue;
    }
    const std::string copy = cat("%cp.copy.", i);
    for_each_instruction(kernel, [&](llvm::Instruction& instruction) {
      instruction = llvm::Instruction(llvm::renamed(instruction.str(), {{parameter.name, copy}}));
    });
    insert_lines(kernel.blocks[0], 0,
                 cat(copy, " = alloca ", type, ", align ", llvm::alignment_in(parameter.attributes, 16),
                     "\ncall void @llvm.memcpy.p0.p0.i64(ptr ", copy, ", ptr ", parameter.name, ", i64 ",
                     module.layout(type).size, ", i1 false)"));
  }
  return fixed;
}

uint64_t place_local_arrays(llvm::Function& kernel, const llvm::Module& module, bool pauses) {
  const std::string name = policy::display_name(llvm::symbol_of(kernel.name));
  uint64_t total = 0;
  size_t arrays = 0;
  std::string addresses;
  for_each_instruction(kernel, [&](llvm::Instruction& array) {
    if (array.opcode != "alloca") return;
    const auto count = array.operands.empty() ? 1 : parse_number(array.operands[0].text);
    const uint64_t alignment = llvm::alignment_in(array.text, 16);
    if (pauses && (!count || alignment > memory_alignment)) {
      fail(CP_RESULT_ERROR_UNSUPPORTED, "kernel ", name,
           " has threads that wait for each other, so the host needs its local arrays to ",
           "have a fixed size and an alignment of at most ", memory_alignment);
    }
    const uint64_t element = std::min(module.layout(array.type).size, max_local_bytes + 1);
    const uint64_t size =
        llvm::round_up(element * std::min(count.value_or(0), max_local_bytes + 1), alignment);
    if (pauses) {
      const std::string part = cat("%cp.array.", arrays++);
      addresses += cat(part, ".all = mul i64 %cp.threads, ", total, '\n', part, ".own = mul i64 %cp.item, ",
                       size, '\n', part, " = add i64 ", part, ".all, ", part, ".own\n");
      array =
          llvm::Instruction(cat(array.result, " = getelementptr inbounds i8, ptr %cp.private, i64 ", part));
    }
    total += size;
  });
  if (total > max_local_bytes) {
    fail(CP_RESULT_ERROR_BUILD_FAILED, "kernel ", name, " has more than ", max_local_bytes,
         " bytes of local variables in each thread");
  }
  insert_lines(kernel.blocks[0], 0, addresses);
  for (llvm::Block& block : kernel.blocks) {
    std::erase_if(block.instructions,
                  [&](const auto& each) { return pauses && each.is_call("@llvm.lifetime."); });
  }
  return pauses ? total : 0;
}

}  // namespace cp::cpu
