#include "targets/amd/clang_ir.hpp"

#include <algorithm>
#include <regex>

#include "support/text.hpp"
#include "targets/amd/atomics.hpp"
#include "targets/amd/target.hpp"
#include "targets/clang/inline_ptx.hpp"
#include "targets/clang/rewriter.hpp"
#include "targets/clang/static_variables.hpp"

namespace cp::amd {
namespace {

// ROCm's compiler knows best which features the processor has, and what they are called.
void set_processor(llvm::Module& module, const std::string& processor) {
  static const std::regex features(R"( "target-features"="[^"]*")");
  static const std::regex cpu(R"("target-cpu"="[^"]*")");
  for (auto& [name, group] : module.attributes)
    group = std::regex_replace(std::regex_replace(group, features, ""), cpu,
                               cat(R"("target-cpu"=")", processor, '"'));
}

// The optimiser would remove a variable that no kernel uses, though the host may.
void keep_variables(llvm::Module& module) {
  Strings items;
  if (const llvm::Global* const list = clang::kept_list(module)) {
    for (const std::string_view item : llvm::split_list(llvm::inside(list->value))) items.emplace_back(item);
    module.globals.erase(module.globals.begin() + (list - module.globals.data()));
  }
  for (const llvm::Global& global : module.globals) {
    if (global.kind != "global" || !llvm::has_word(global.prefix, "externally_initialized")) continue;
    std::string item =
        cat("ptr addrspacecast (ptr addrspace(", global.address_space(), ") ", global.name, " to ptr)");
    if (std::ranges::count(items, item) == 0) items.push_back(std::move(item));
  }
  if (items.empty()) return;
  module.globals.push_back({"@llvm.compiler.used", "appending addrspace(1)", "global",
                            cat('[', items.size(), " x ptr]"), cat('[', join(items), ']'),
                            R"(, section "llvm.metadata")"});
}

// Programs declare it as bytes or floats and cast it to wider types, since on NVIDIA it is aligned for them.
void align_dynamic_shared_memory(llvm::Module& module) {
  static const std::regex small(R"(align [1248]\b)");
  for (llvm::Global& global : module.globals) {
    if (global.address_space() == 3 && global.value.empty())
      global.suffix = std::regex_replace(global.suffix, small, "align 16");
  }
}

// The C++ library reaches these through built-ins such as __builtin_sin. AMD's code generator would make
// rough instructions of them for float, and has nothing for double.
void call_ocml_for_intrinsics(llvm::Module& module) {
  static const std::regex intrinsic(
      R"(@llvm\.(a?(?:sin|cos|tan)h?|atan2|pow|exp|exp2|exp10|log|log2|log10)\.(f32|f64))");
  llvm::Renaming renaming;
  Strings declarations;
  std::erase_if(module.functions, [&](const llvm::Function& function) {
    std::smatch parts;
    if (!function.name.starts_with("@llvm.") || !std::regex_match(function.name, parts, intrinsic))
      return false;
    const std::string& name = renaming[function.name] = parts.format("@__ocml_$1_$2");
    const std::string& type = function.parameters.at(0).type;
    declarations.push_back(
        cat("declare ", type, ' ', name, '(', join(Strings(function.parameters.size(), type)), ')'));
    return true;
  });
  for (const std::string& declaration : declarations) module.declare(declaration);
  for (llvm::Function& function : module.functions) {
    for_each_instruction(function, [&](llvm::Instruction& each) {
      if (renaming.contains(each.callee)) each = llvm::Instruction(llvm::renamed(each.str(), renaming));
    });
  }
}

bool crosses_lanes(const llvm::Instruction& call) {
  static const std::regex intrinsic(
      R"(@llvm\.amdgcn\.(ballot|[if]cmp|mbcnt|ds\.b?permute|ds\.swizzle|read(first)?lane|writelane|)"
      R"((mov|update)\.dpp|permlane|s?mfma|wave\.reduce|wavefrontsize).*)");
  return call.is_call("@llvm.amdgcn.") && std::regex_match(call.callee, intrinsic);
}

// A program that calls such a built-in itself sees 64 lanes there, while warpSize and the warp functions
// have 32.
void mark_use_of_wavefronts(llvm::Module& module) {
  for (llvm::Function& function : module.functions) {
    if (function.name.find("__cp_") != std::string::npos || !any_instruction(function, crosses_lanes))
      continue;
    clang::Rewriter::rewrite(function, "marked", [](const llvm::Instruction& each, clang::Rewriter& out) {
      if (crosses_lanes(each)) {
        out.add_void("call void asm sideeffect \"", clang::refusal_marker, each.callee.substr(1),
                     ", which spans 64 lanes, but in a whole file warps have 32; build such a kernel as bare "
                     "device code\", \"\"()");
      }
      out.keep(each);
    });
  }
}

}  // namespace

void prepare_for_rocm(llvm::Module& module, const std::string& processor) {
  set_processor(module, processor);
  keep_variables(module);
  align_dynamic_shared_memory(module);
  call_ocml_for_intrinsics(module);
  mark_memory_kinds(module);
  if (generation_of(processor) == 9) mark_use_of_wavefronts(module);
}

}  // namespace cp::amd
