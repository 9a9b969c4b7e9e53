#include "targets/spirv/linked_ir.hpp"

#include <algorithm>

#include "ir/llvm/ir.hpp"
#include "policy/syntax/names.hpp"
#include "support/error.hpp"
#include "targets/spirv/function_pointers.hpp"
#include "targets/spirv/markers.hpp"
#include "targets/spirv/source_unit.hpp"

namespace cp::spirv {
namespace {

constexpr uint32_t global_space = 1;
constexpr uint32_t local_space = 3;

// The layout lists native integer widths, so that the optimiser invents none that SPIR-V lacks, such as i2.
constexpr std::string_view data_layout =
    "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1";

void tidy_variables(llvm::Module& module) {
  std::erase_if(module.globals, [](const llvm::Global& global) {
    return global.name.starts_with("@llvm.") || global.name.starts_with("@__hip_cuid_");
  });
  std::set<std::string> markers;
  for (llvm::Global& global : module.globals) {
    if (global.kind == "alias") continue;
    const std::string symbol = llvm::symbol_of(global.name);
    const bool host_writes = global.suffix.find(R"(section "cp.constant")") != std::string::npos;
    const bool is_variable =
        global.address_space() == global_space && (global.kind == "global" || host_writes);
    const std::string rest = llvm::without_linkage(global.prefix);
    global.suffix = cat(", align ", llvm::alignment_in(global.suffix, 16));
    if (host_writes) markers.insert(cat(constant_marker, symbol));
    if (global.value.empty()) {
      global.prefix = cat("external ", rest);
      if (!global.type.starts_with("[0 x ")) continue;
      global.type[1] = '1';
      if (global.address_space() != local_space) markers.insert(cat(unsized_marker, symbol));
    } else if (is_variable) {
      global.prefix = cat(rest, " externally_initialized");
      global.kind = "global";
    } else {
      global.prefix = cat("internal ", rest);
    }
  }
  for (const llvm::Function& function : module.functions) {
    if (const auto most = launch_bound(function, module))
      markers.insert(cat(threads_marker, *most, '.', llvm::symbol_of(function.name)));
  }
  for (const std::string& marker : markers) add_marker(module, marker);
}

// Makes the kernel's body use the parameter, of type `from`, through a `conversion` to `type`.
void convert(llvm::Function& kernel, const std::string& parameter, const std::string& from,
             std::string_view conversion, const std::string& type) {
  const std::string converted = llvm::name_of('%', cat(llvm::symbol_of(parameter), ".converted"));
  for_each_instruction(kernel, [&](llvm::Instruction& instruction) {
    std::string text = llvm::renamed(instruction.str(), {{parameter, converted}});
    if (const size_t at = text.find(cat(from, ' ', converted)); at != std::string::npos)
      text.replace(at, from.size(), type);
    instruction = llvm::Instruction(text, instruction.line);
  });
  insert_lines(kernel.blocks[0], 0,
               cat(converted, " = ", conversion, ' ', from, ' ', parameter, " to ", type));
}

// Clang passes a pointer of C++ as a global one named NAME.coerce, and only stores it. SPIR-V that libcp made
// keeps that name, but is already converted.
bool is_coerced_by_clang(const llvm::Function& kernel, const std::string& parameter) {
  return llvm::symbol_of(parameter).find(".coerce") != std::string::npos &&
         any_instruction(kernel, [&](const llvm::Instruction& instruction) {
           return instruction.opcode == "store" && instruction.operands[0].text == parameter;
         });
}

void tidy_parameters(llvm::Function& kernel) {
  for (auto& [type, attributes, name, named] : kernel.parameters) {
    if (type == "i1") {
      type = "i8";
      convert(kernel, name, type, "trunc", "i1");
    } else if (type == "ptr addrspace(1)" && is_coerced_by_clang(kernel, name)) {
      // Clang stores a global pointer and loads a generic one, which would become a detour through integers.
      convert(kernel, name, type, "addrspacecast", "ptr addrspace(4)");
    }
  }
}

// SPIR-V has no empty arrays, so those of unknown length are indexed as if they had one element.
void lengthen_arrays(llvm::Instruction& instruction) {
  constexpr std::string_view empty = "[0 x ";
  if (instruction.text.find(empty) == std::string::npos) return;
  std::string text = instruction.str();
  for (size_t at = 0; (at = text.find(empty, at)) != std::string::npos;) text[at + 1] = '1';
  instruction = llvm::Instruction(text, instruction.line);
}

// An atomic with no scope, such as that of __atomic_load_n, holds for the whole system in LLVM. llvm-spirv 19
// would narrow it to the device, unless the scope has OpenCL's name.
void name_system_scope(llvm::Instruction& instruction) {
  if (!is_one_of(instruction.opcode, {"load", "store", "atomicrmw", "cmpxchg"}) ||
      instruction.text.find("syncscope(") != std::string::npos)
    return;
  for (const std::string_view word : split(instruction.text, ' ')) {
    if (!is_one_of(word.substr(0, word.find(',')), {"monotonic", "acquire", "release", "acq_rel", "seq_cst"}))
      continue;
    instruction.text.insert(word.data() - instruction.text.data(), R"(syncscope("all_svm_devices") )");
    return;
  }
}

void tidy_functions(llvm::Module& module) {
  for (llvm::Function& function : module.functions) {
    const bool is_kernel = llvm::has_word(function.prefix, "spir_kernel");
    const bool defined = !function.blocks.empty();
    function.prefix = cat(defined && !is_kernel ? "internal " : "", llvm::without_linkage(function.prefix));
    function.suffix = llvm::without_words(function.suffix, {"comdat"});
    if (defined && is_kernel) tidy_parameters(function);
    for_each_instruction(function, lengthen_arrays);
    for_each_instruction(function, name_system_scope);
  }
}

// What an instruction does that SPIR-V has no form for. Empty if nothing is known against it.
std::string_view inexpressible_in(const llvm::Instruction& instruction) {
  if (instruction.callee == "asm") return "inline assembly";
  if (instruction.is_call("%")) return "a call through a pointer to no function of this program";
  const auto is_computed = [](const llvm::Value& operand) { return operand.text.starts_with('%'); };
  if (instruction.opcode == "alloca" && std::ranges::any_of(instruction.operands, is_computed))
    return "a local array whose size is no constant";
  return "";
}

// States one language version, OpenCL 2.0. Each linked unit states its own, and llvm-spirv takes only one.
void state_language(llvm::Module& module) {
  std::erase_if(module.metadata, [](const auto& entry) {
    return is_one_of(entry.first, {"!opencl.ocl.version", "!opencl.spir.version", "!spirv.Source"});
  });
  const std::string version = module.add_metadata("!{i32 2, i32 0}");
  module.metadata.emplace_back("!opencl.ocl.version", cat("!{", version, '}'));
}

void state_target(llvm::Module& module) {
  module.header = {cat("target datalayout = \"", data_layout, '"'),
                   R"(target triple = "spir64-unknown-unknown")"};
}

}  // namespace

void make_whole_program(llvm::Module& module) {
  if (!module.triple.starts_with("spir"))
    fail(CP_RESULT_ERROR_INVALID_IMAGE, module.name, " is LLVM IR for '", module.triple, "', not for SPIR-V");
  state_target(module);
  replace_function_pointers(module);
  tidy_variables(module);
  tidy_functions(module);
  state_language(module);
}

void make_library(llvm::Module& module) {
  state_target(module);
  tidy_variables(module);
  for (llvm::Function& function : module.functions)
    function.suffix = llvm::without_words(function.suffix, {"comdat"});
  std::erase_if(module.metadata, [](const auto& entry) { return !parse_number(entry.first.substr(1)); });
}

void refuse_inexpressible(std::string_view ir, const std::string& name) {
  const llvm::Module module = llvm::parse(name, ir);
  for (const llvm::Function& function : module.functions) {
    for (const llvm::Block& block : function.blocks) {
      for (const llvm::Instruction& instruction : block.instructions) {
        const std::string_view what = inexpressible_in(instruction);
        if (what.empty()) continue;
        fail(CP_RESULT_ERROR_UNSUPPORTED, name, ": '", policy::display_name(llvm::symbol_of(function.name)),
             "' has ", what, ", which SPIR-V cannot express");
      }
    }
  }
}

}  // namespace cp::spirv
