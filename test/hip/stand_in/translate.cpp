#include "translate.hpp"

#include <algorithm>
#include <utility>

#include "intrinsics.hpp"
#include "support/text.hpp"

namespace cp::hip {
namespace {

constexpr std::string_view registers = "@llvm.nvvm.read.ptx.sreg.";

std::string replaced(std::string text,
                     std::initializer_list<std::pair<std::string_view, std::string_view>> pairs) {
  for (const auto& [from, to] : pairs) {
    for (size_t at = 0; (at = text.find(from, at)) != text.npos; at += to.size())
      text.replace(at, from.size(), to);
  }
  return text;
}

// The hidden arguments of a version 5 code object: counts of blocks, then their sizes, then zeros.
std::string hidden_arguments() {
  std::string lines = "%hidden = alloca [256 x i8], align 8\nstore [3 x i64] zeroinitializer, ptr %hidden\n";
  for (int axis = 0; axis < 3; ++axis) {
    const char name = "xyz"[axis];
    lines += cat("%hidden.count.", name, " = call i32 ", registers, "nctaid.", name, "()\n");
    lines += cat("%hidden.wide.", name, " = call i32 ", registers, "ntid.", name, "()\n");
    lines += cat("%hidden.size.", name, " = trunc i32 %hidden.wide.", name, " to i16\n");
    lines += cat("%hidden.a.", name, " = getelementptr i8, ptr %hidden, i64 ", 4 * axis, '\n');
    lines += cat("%hidden.b.", name, " = getelementptr i8, ptr %hidden, i64 ", 12 + 2 * axis, '\n');
    lines += cat("store i32 %hidden.count.", name, ", ptr %hidden.a.", name, '\n');
    lines += cat("store i16 %hidden.size.", name, ", ptr %hidden.b.", name, '\n');
  }
  return lines;
}

// An empty statement, or one load or store between waits.
std::string from_assembly(const llvm::Instruction& call) {
  const auto says = [&](std::initializer_list<const char*> words) {
    return std::ranges::any_of(words,
                               [&](const char* word) { return call.text.find(word) != call.text.npos; });
  };
  const auto operand = [&](size_t i) { return cat(call.operands.at(i).type, ' ', call.operands.at(i).text); };
  const std::string& result = call.result;
  if (says({R"("", "=v,0")"})) return cat(result, " = bitcast ", operand(0), " to ", call.type);
  const char* narrow = says({"byte $0", "8 $0"}) && !says({"128 $0"}) ? "i8"
                       : says({"short $0", "16 $0"})                  ? "i16"
                                                                      : nullptr;
  if (says({"_load_"})) {
    if (!narrow) return cat(result, " = load volatile ", call.type, ", ", operand(0), ", align 1");
    return cat(result, ".n = load volatile ", narrow, ", ", operand(0), ", align 1\n", result, " = zext ",
               narrow, ' ', result, ".n to i32");
  }
  if (!says({"_store_"})) return call.str();
  if (!narrow) return cat("store volatile ", operand(1), ", ", operand(0), ", align 1");
  const std::string name = cat("%narrow.", call.line);
  return cat(name, " = trunc ", operand(1), " to ", narrow, "\nstore volatile ", narrow, ' ', name, ", ",
             operand(0), ", align 1");
}

std::string translated(const llvm::Instruction& instruction) {
  const std::string& result = instruction.result;
  if (instruction.is_call("@llvm.experimental.noalias") || instruction.is_call("@llvm.dbg.") ||
      instruction.opcode[0] == '#')
    return "";
  if (instruction.callee == "asm") return from_assembly(instruction);
  if (instruction.callee == "@llvm.amdgcn.s.barrier") return "call void @__cp_barrier()";
  if (instruction.callee == "@llvm.amdgcn.implicitarg.ptr")
    return result + " = addrspacecast ptr %hidden to ptr addrspace(4)";
  for (const auto& [theirs, ours] :
       {std::pair{"@llvm.amdgcn.workitem.id.", "tid."}, {"@llvm.amdgcn.workgroup.id.", "ctaid."}}) {
    if (instruction.is_call(theirs))
      return cat(result, " = call i32 ", registers, ours, instruction.callee.back(), "()");
  }
  if (instruction.callee == "@llvm.amdgcn.s.sleep") return "";
  // The clock that counts at 100 MHz. ROCm 7 has one name for it; ROCm 6 reads it by a message from gfx11 on.
  if (instruction.callee == "@llvm.readsteadycounter" || instruction.callee == "@llvm.amdgcn.s.memrealtime" ||
      (instruction.is_call("@llvm.amdgcn.s.sendmsg.rtn.") && instruction.operands[0].text == "131"))
    return cat(result, ".ns = call i64 @__cp_yield()\n", result, " = udiv i64 ", result, ".ns, 10");
  if (is_one_of(instruction.callee, {"@llvm.amdgcn.s.memtime", "@llvm.readcyclecounter"}))
    return result + " = call i64 @__cp_yield()";
  if (instruction.opcode == "addrspacecast" && instruction.type == instruction.operands[0].type)
    return replaced(instruction.str(), {{"= addrspacecast", "= bitcast"}});

  const std::string whole = llvm::without_words(instruction.str(), {"syncscope"});
  std::vector<std::string_view> parts = llvm::split_list(whole);
  std::erase_if(parts, [](std::string_view part) { return part.starts_with('!'); });
  if (instruction.opcode != "load" || !llvm::has_word(instruction.text, "acquire")) return join(parts);
  // On a GPU, the block that this one waits for runs beside it. Here it may need this one's core.
  const std::string yield = cat("%yield.", instruction.line);
  return cat(yield, " = addrspacecast ptr addrspace(1) @", yield_symbol, " to ptr\ncall void ", yield, "()\n",
             join(parts));
}

}  // namespace

std::string to_host_dialect(std::string_view text) {
  llvm::Module module =
      llvm::parse("the code object", replaced(std::string(text), {{", addrspace(5)", ""},
                                                                  {" addrspace(5)", ""},
                                                                  {"amdgpu_kernel", "ptx_kernel"},
                                                                  {" byref(", " byval("}}));
  module.header = {R"(target triple = "nvptx64-nvidia-cuda")"};
  module.metadata.clear();
  for (auto& [name, group] : module.attributes) group = "{ nounwind }";
  module.globals.push_back({cat('@', yield_symbol), "external addrspace(1)", "global", "i8"});
  for (llvm::Function& function : module.functions) {
    const bool needs_hidden =
        any_instruction(function, [](const auto& each) { return each.is_call("@llvm.amdgcn.implicitarg"); });
    for (llvm::Block& block : function.blocks) {
      std::string lines;
      for (const llvm::Instruction& instruction : std::exchange(block.instructions, {}))
        lines += translated(instruction) + '\n';
      insert_lines(block, 0, lines);
    }
    if (needs_hidden) insert_lines(function.blocks[0], 0, hidden_arguments());
  }
  define_intrinsics(module, text.find(R"("target-cpu"="gfx9)") == text.npos ? 32 : 64);
  module.declare("declare void @__cp_barrier() convergent");
  module.declare("declare i64 @__cp_yield()");
  for (const char* index : {"tid.", "ctaid.", "ntid.", "nctaid."}) {
    for (const char axis : {'x', 'y', 'z'}) module.declare(cat("declare i32 ", registers, index, axis, "()"));
  }
  return print(module);
}

}  // namespace cp::hip
