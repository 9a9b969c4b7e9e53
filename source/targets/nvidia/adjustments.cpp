#include "targets/nvidia/adjustments.hpp"

#include <algorithm>
#include <regex>
#include <set>

#include "targets/clang/rewriter.hpp"

namespace cp::nvidia {

using clang::Rewriter;

void choose_exact_roots(llvm::Module& module) {
  const auto question = std::ranges::find(module.globals, R"(c"__CUDA_PREC_SQRT\00")", &llvm::Global::value);
  if (question == module.globals.end()) return;
  const std::string asked = question->name + ')';
  for (llvm::Function& function : module.functions) {
    Rewriter::rewrite(function, "exact", [&](const llvm::Instruction& instruction, Rewriter& out) {
      if (!instruction.is_call("@__nvvm_reflect") || instruction.text.find(asked) == std::string::npos)
        return out.keep(instruction);
      out.finish("add i32 0, 1");
    });
  }
}

void protect_roundings(llvm::Module& module) {
  static const std::regex conversion(R"(@llvm\.nvvm\.u?(i|ll)2[fd]\.rz)");
  for (llvm::Function& function : module.functions) {
    Rewriter::rewrite(function, "rounded", [](const llvm::Instruction& call, Rewriter& out) {
      if (!call.callee.ends_with(".rz") || !std::regex_match(call.callee, conversion)) return out.keep(call);
      const auto& [from, value] = call.operands.at(0);
      const bool to_float = call.type == "float";
      const std::string instruction =
          cat("cvt.rz.f", to_float ? 32 : 64, '.', call.is_call("@llvm.nvvm.u") ? 'u' : 's', from.substr(1),
              " $0, $1;");
      const std::string registers = cat(to_float ? "=f," : "=d,", from == "i32" ? 'r' : 'l');
      out.finish("call ", call.type, " asm \"", instruction, "\", \"", registers, "\"(", from, ' ', value,
                 ") memory(none) nounwind willreturn");
    });
  }
}

void copy_pairs_as_vectors(llvm::Module& module) {
  // Clang describes a copied struct with the offset, the size and the type of each member.
  static const std::regex two_words(R"(!\{i64 0, i64 4, !\d+, i64 4, i64 4, !\d+\})");
  std::set<std::string_view> pairs;
  for (const auto& [name, node] : module.metadata) {
    if (trim(node).starts_with("!{i64 0, i64 4, ") && std::regex_search(node, two_words)) pairs.insert(name);
  }
  constexpr std::string_view members = "!tbaa.struct ";
  const auto copies_pair = [&](const llvm::Instruction& copy) {
    const size_t at = copy.is_call("@llvm.memcpy.p0.p0.") ? copy.text.find(members) : copy.text.npos;
    if (at == copy.text.npos || copy.operands.at(2).text != "8" || copy.operands.at(3).text != "false")
      return false;
    const auto is_aligned = [](std::string_view pointer) {
      return pointer.find("align 8 ") != pointer.npos || pointer.find("align 16 ") != pointer.npos;
    };
    return is_aligned(copy.arguments()[0]) && is_aligned(copy.arguments()[1]) &&
           pairs.contains(split(std::string_view(copy.text).substr(at + members.size()), ',')[0]);
  };
  for (llvm::Function& function : module.functions) {
    Rewriter::rewrite(function, "pair", [&](const llvm::Instruction& copy, Rewriter& out) {
      if (!copies_pair(copy)) return out.keep(copy);
      const std::string pair = out.add("load <2 x i32>, ptr ", copy.operands[1].text, ", align 8");
      out.finish("store <2 x i32> ", pair, ", ptr ", copy.operands[0].text, ", align 8");
    });
  }
}

}  // namespace cp::nvidia
