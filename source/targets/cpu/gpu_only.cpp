#include "targets/cpu/gpu_only.hpp"

#include <algorithm>

#include "ir/llvm/metadata.hpp"
#include "policy/syntax/names.hpp"
#include "support/error.hpp"
#include "targets/cpu/context.hpp"
#include "targets/cpu/debug_lines.hpp"

namespace cp::cpu {
namespace {

// The statements of an asm call, on one line.
std::string assembly_of(const llvm::Instruction& call) {
  std::string_view rest = call.text;
  std::string_view token = llvm::take_token(rest);
  while (!token.empty() && token[0] != '"') token = llvm::take_token(rest);
  std::string text = llvm::unquoted(token);
  std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  return std::string(trim(text));
}

bool is_gpu_only(const llvm::Instruction& call) {
  // An empty asm statement is allowed, since it only restrains the compiler.
  if (call.callee == "asm") return !assembly_of(call).empty();
  // Of NVIDIA's intrinsics, the host has the x, y and z of the indices. It lacks their fourth part, w.
  return call.is_call("@llvm.nvvm.") && std::ranges::none_of(indices, [&](const Index& index) {
           return call.is_call(cat(index_intrinsic, index.name, '.')) && !call.callee.ends_with('w');
         });
}

}  // namespace

bool has_gpu_only_code(const llvm::Module& module) {
  return std::ranges::any_of(module.functions,
                             [](const llvm::Function& each) { return any_instruction(each, is_gpu_only); });
}

void refuse_gpu_only_code(llvm::Module& module) {
  for (llvm::Function& function : module.functions) {
    for_each_instruction(function, [&](const llvm::Instruction& call) {
      if (!is_gpu_only(call)) return;
      const bool is_assembly = call.callee == "asm";
      const std::string place = source_place(module, function, call);
      fail(CP_RESULT_ERROR_BUILD_FAILED, place, place.empty() ? "" : ": ",
           policy::display_name(llvm::symbol_of(function.name)), " uses ",
           is_assembly ? "inline assembly (PTX)" : "a GPU instruction",
           ", which the host cannot run: ", is_assembly ? assembly_of(call) : llvm::symbol_of(call.callee));
    });
  }
}

}  // namespace cp::cpu
