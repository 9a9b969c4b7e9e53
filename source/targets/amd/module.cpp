#include "targets/amd/module.hpp"

#include <algorithm>

#include "build/parameter_names.hpp"
#include "build/slots.hpp"
#include "ir/llvm/globals.hpp"
#include "policy/llvm/amdgpu.hpp"
#include "policy/syntax/names.hpp"
#include "support/error.hpp"
#include "targets/amd/atomics.hpp"
#include "targets/amd/code_object.hpp"
#include "targets/amd/target.hpp"

namespace cp::amd {
namespace {

constexpr uint32_t shared_space = 3;
constexpr uint32_t constant_space = 4;

std::string shown(std::string_view name) { return policy::display_name(llvm::symbol_of(name)); }

bool is_local(const llvm::Global& global) {
  return llvm::has_word(global.prefix, "internal") || llvm::has_word(global.prefix, "private");
}

bool mentions(std::string_view text, const std::function<bool(std::string_view)>& test) {
  bool found = false;
  llvm::for_each_name(text, "@", [&](std::string_view name) { found = found || test(name); });
  return found;
}

// Removes the unwanted globals, also from lists such as @llvm.compiler.used that only keep them alive.
void remove_globals(llvm::Module& module, const std::function<bool(std::string_view)>& unwanted) {
  std::erase_if(module.globals, [&](const llvm::Global& global) { return unwanted(global.name); });
  for (llvm::Global& global : module.globals) {
    if (!mentions(global.value + global.suffix, unwanted)) continue;
    if (!global.name.starts_with("@llvm.")) {
      fail(CP_RESULT_ERROR_UNSUPPORTED, "the initial value of '", shown(global.name),
           "' holds the address of a host, managed or imported variable, which is known only at load");
    }
    std::vector<std::string_view> items = llvm::split_list(llvm::inside(global.value));
    std::erase_if(items, [&](std::string_view item) { return mentions(item, unwanted); });
    global.type = cat('[', items.size(), " x ", module.member(global.type, 0).first, ']');
    global.value = cat('[', join(items), ']');
  }
  std::erase_if(module.globals, [](const llvm::Global& global) {
    return global.name.starts_with("@llvm.") && global.value == "[]";
  });
}

// Takes from the source the names of kernel parameters that clang leaves unnamed: structs passed by value.
void name_parameters(llvm::Module& module, const build::Unit& source) {
  std::vector<build::Signature> kernels;
  for (const llvm::Function& function : module.functions) {
    if (policy::llvm::amdgpu::is_kernel(function))
      kernels.push_back({llvm::symbol_of(function.name), function.parameters.size()});
  }
  for (const auto& [symbol, names] : build::find_parameter_names(source, kernels)) {
    llvm::Function& kernel =
        *std::ranges::find(module.functions, llvm::name_of('@', symbol), &llvm::Function::name);
    llvm::Renaming renaming;
    for (size_t i = 0; i < names.size(); ++i) {
      llvm::Function::Parameter& parameter = kernel.parameters[i];
      if (parameter.named || names[i].empty()) continue;
      const std::string name = llvm::name_of('%', names[i] + ".by.value");
      renaming[std::exchange(parameter.name, name)] = name;
    }
    if (renaming.empty()) continue;
    for_each_instruction(kernel, [&](llvm::Instruction& each) {
      each = llvm::Instruction(llvm::renamed(each.str(), renaming));
    });
  }
}

}  // namespace

llvm::Module parse_for(const build::Unit& unit, const std::string& target) {
  llvm::Module module = llvm::parse(unit.name, unit.code);
  if (!module.triple.starts_with("amdgcn-amd-amdhsa")) {
    fail(CP_RESULT_ERROR_INVALID_IMAGE, unit.name, " is LLVM IR for '", module.triple,
         "', not for amdgcn-amd-amdhsa");
  }
  constexpr std::string_view key = R"("target-cpu"=")";
  for (const auto& [name, group] : module.attributes) {
    const size_t at = group.find(key);
    if (at == group.npos) continue;
    const std::string built =
        group.substr(at + key.size(), group.find('"', at + key.size()) - at - key.size());
    if (built != processor_of(target))
      fail(CP_RESULT_ERROR_INVALID_IMAGE, unit.name, " is LLVM IR for ", built, ", not for ", target);
  }
  return module;
}

std::string tidy(llvm::Module module, const build::Unit& source) {
  remove_globals(module, [](std::string_view name) { return name.starts_with("@__hip_cuid_"); });
  name_parameters(module, source);
  widen_system_atomics(module);
  return print(module);
}

policy::llvm::Interface interface_of(const llvm::Module& module) {
  policy::llvm::Interface interface;
  for (const llvm::Function& function : module.functions) {
    if (!policy::llvm::amdgpu::is_kernel(function)) continue;
    std::vector<std::string>& names = interface.kernels[llvm::symbol_of(function.name)];
    for (const auto& parameter : function.parameters)
      names.push_back(parameter.named ? source_name(llvm::symbol_of(parameter.name)) : "");
  }
  return interface;
}

void remove_unused_internal_functions(llvm::Module& module) {
  Strings roots;
  for (const llvm::Global& global : module.globals) roots.push_back(global.name);
  for (const llvm::Function& function : module.functions) {
    if (!llvm::has_word(function.prefix, "internal")) roots.push_back(function.name);
  }
  const std::set<std::string> used = reachable(module, std::move(roots));
  std::erase_if(module.functions, [&](const llvm::Function& each) { return !used.contains(each.name); });
}

void require_definitions(const llvm::Module& module) {
  std::vector<std::string> defined;
  for (const llvm::Function& function : module.functions) {
    if (!function.blocks.empty()) defined.push_back(function.name);
  }
  const std::set<std::string> used = reachable(module, defined);
  for (const llvm::Function& function : module.functions) {
    if (function.blocks.empty() && !function.name.starts_with("@llvm.") && used.contains(function.name))
      fail(CP_RESULT_ERROR_BUILD_FAILED, "the function '", shown(function.name),
           "' is used, but no image defines it");
  }
}

std::set<std::string> place_variables(llvm::Module& module, const std::vector<std::string>& managed) {
  std::set<std::string> initialised;
  llvm::Addresses addresses;
  std::vector<llvm::Global> slots;
  for (llvm::Global& global : module.globals) {
    const std::string symbol = llvm::symbol_of(global.name);
    const uint32_t space = global.address_space();
    if (space == shared_space || is_local(global) || global.kind == "alias" || symbol.starts_with("llvm."))
      continue;
    const bool moves = space != constant_space && policy::is_listed(managed, symbol);
    if (!global.value.empty() && !moves) {
      if (space == constant_space && llvm::has_word(global.prefix, "externally_initialized"))
        global.kind = "constant";
      continue;
    }
    if (space == constant_space)
      fail(CP_RESULT_ERROR_BUILD_FAILED, "the constant '", shown(global.name),
           "' is used, but no image defines it");
    if (!global.value.empty() && !llvm::is_zero(global.value)) initialised.insert(symbol);
    const std::string pointer = space == 0 ? "ptr" : cat("ptr addrspace(", space, ')');
    const std::string slot = llvm::name_of('@', build::slot_symbol(symbol, module.layout(global.type).size));
    slots.push_back(
        {slot, "protected addrspace(4) externally_initialized", "global", pointer, "null", ", align 8"});
    addresses[global.name] =
        cat("load ", pointer, ", ptr addrspace(4) ", slot, ", align 8, !invariant.load !{}");
  }
  if (slots.empty()) return initialised;
  for (llvm::Function& function : module.functions) compute_globals(function, addresses);
  remove_globals(module, [&](std::string_view name) { return addresses.contains(name); });
  module.globals.insert(module.globals.end(), slots.begin(), slots.end());
  return initialised;
}

}  // namespace cp::amd
