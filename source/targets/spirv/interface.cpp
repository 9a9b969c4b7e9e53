#include "targets/spirv/interface.hpp"

#include <algorithm>
#include <set>

#include "policy/syntax/names.hpp"
#include "targets/spirv/global_size.hpp"
#include "targets/spirv/imports.hpp"
#include "targets/spirv/markers.hpp"
#include "targets/spirv/messages.hpp"

namespace cp::spirv {
namespace {

build::KernelInfo::Parameter describe_parameter(const Index& index, const Instruction& parameter,
                                                const std::string& kernel) {
  const std::string name = index.name(parameter.result);
  build::KernelInfo::Parameter described{name.starts_with('-') ? "" : name.substr(0, name.find('.'))};
  const Instruction& type = index[parameter.type];
  if (index.is_by_value(parameter.result)) {
    described.size = index.layout(type.at(1)).size;
  } else if (type.op == spv::OpTypePointer) {
    described.pointer = type.at(0) != spv::StorageClassWorkgroup;
    described.size = described.pointer ? sizeof(uint64_t) : 0;
  } else if (type.op == spv::OpTypeInt || type.op == spv::OpTypeFloat || type.op == spv::OpTypeVector ||
             type.op == spv::OpTypeStruct) {
    described.size = index.layout(type.result).size;
  } else {
    fail(CP_RESULT_ERROR_UNSUPPORTED, "the kernel '", policy::display_name(kernel), "' has a parameter of ",
         type.op_name(), "; launches pass numbers, structs and pointers");
  }
  return described;
}

build::KernelInfo describe_kernel(const Index& index, const EntryPoint& entry) {
  build::KernelInfo kernel{entry.symbol};
  const Function* function = &index.function(entry.function);
  // llvm-spirv makes each entry point a wrapper, and the names are on the function that it calls.
  for (const Instruction& call : function->body) {
    if (call.op != spv::OpFunctionCall) continue;
    const auto callee = index.linkage(call.at(0));
    if (!callee || callee->symbol != entry.symbol) continue;
    if (const Function& inner = index.function(call.at(0));
        inner.definition.at(1) == function->definition.at(1))
      function = &inner;
    break;
  }
  uint32_t offset = 0;
  for (const Instruction& parameter : function->parameters) {
    auto& described = kernel.parameters.emplace_back(describe_parameter(index, parameter, entry.symbol));
    described.offset = offset;
    offset += described.size;
  }
  return kernel;
}

void require_defined(const Index& index) {
  std::set<Id> called;
  for (const Function& function : index.module().functions) {
    for (const Instruction& call : function.body) {
      if (call.op == spv::OpFunctionCall) called.insert(call.at(0));
    }
  }
  for (const Function& function : index.module().functions) {
    const auto linkage = index.linkage(function.definition.result);
    if (!function.body.empty() || !linkage || !called.contains(function.definition.result)) continue;
    const std::string name = policy::display_name(linkage->symbol);
    if (name.starts_with("__") || name.starts_with("intel_") || name.starts_with("llvm.")) continue;
    fail(CP_RESULT_ERROR_BUILD_FAILED, "the function '", name, "' is used, but no image defines it");
  }
}

// The constants that are all zeros. Each is defined before its uses.
std::set<Id> zeros_of(const Module& module) {
  std::set<Id> zeros{0};
  for (const Instruction& constant : module.globals) {
    const auto is_zero = [&](uint32_t word) {
      return constant.op == spv::OpConstant ? !word : zeros.contains(word);
    };
    const bool plain = constant.op == spv::OpConstant || constant.op == spv::OpConstantComposite ||
                       constant.op == spv::OpConstantNull || constant.op == spv::OpUndef;
    if (plain && std::ranges::all_of(constant.operands, is_zero)) zeros.insert(constant.result);
  }
  return zeros;
}

// A module's variables with linkage, by what becomes of them.
struct Variables {
  std::vector<build::VariableInfo> listed;
  std::vector<Id> ids;  // Parallel to `listed`.
  std::set<Id> markers;
  std::set<Id> dynamic_shared;
  Id mailbox = 0;
  Needs needs;
};

// Takes "256.symbol".
void note_block_threads(std::string_view marked, Needs& needs) {
  const size_t dot = marked.find('.');
  const std::string symbol(marked.substr(dot + 1));
  const uint64_t before = needs.most_threads(symbol);
  needs.block_threads[symbol] = std::min(before, parse_number(marked.substr(0, dot)).value_or(before));
}

Variables find_variables(const Index& index, const std::vector<std::string>& managed) {
  Variables found;
  std::set<std::string> marks;
  const std::set<Id> zeros = zeros_of(index.module());
  for (const Instruction& variable : index.module().globals) {
    if (variable.op != spv::OpVariable || index.decoration(variable.result, spv::DecorationBuiltIn)) continue;
    const auto linkage = index.linkage(variable.result);
    if (!linkage) continue;
    const auto& [symbol, type] = *linkage;
    const bool imported = type == spv::LinkageTypeImport;
    if (symbol.starts_with(constant_marker) || symbol.starts_with(unsized_marker)) {
      marks.insert(symbol);
      found.markers.insert(variable.result);
    } else if (symbol.starts_with(threads_marker)) {
      note_block_threads(std::string_view(symbol).substr(threads_marker.size()), found.needs);
      found.markers.insert(variable.result);
    } else if (imported && symbol == mailbox_symbol) {
      found.mailbox = variable.result;
      found.needs.mailbox = true;
    } else if (variable.at(0) == spv::StorageClassWorkgroup) {
      if (imported) found.dynamic_shared.insert(variable.result);
    } else if (variable.at(0) != spv::StorageClassCrossWorkgroup) {
      if (imported)
        fail(CP_RESULT_ERROR_BUILD_FAILED, "the constant '", symbol, "' is used, but no image defines it");
    } else if (imported || !index.decoration(variable.result, spv::DecorationConstant)) {
      const bool moved = !imported && policy::is_listed(managed, symbol);
      found.listed.push_back(
          {.symbol = symbol,
           .size = index.layout(index[variable.type].at(1)).size,
           .external = imported || moved,
           .initialised = moved && variable.operands.size() > 1 && !zeros.contains(variable.at(1))});
      found.ids.push_back(variable.result);
    }
  }
  for (build::VariableInfo& variable : found.listed) {
    variable.constant = marks.contains(cat(constant_marker, variable.symbol));
    if (variable.external && marks.contains(cat(unsized_marker, variable.symbol))) variable.size = 0;
  }
  return found;
}

}  // namespace

uint64_t Needs::most_threads(std::string_view symbol) const {
  const auto found = block_threads.find(policy::split_variant(symbol).first);
  return found == block_threads.end() ? UINT64_MAX : found->second;
}

std::vector<build::VariableInfo> Needs::bound(std::vector<build::VariableInfo> variables) const {
  if (mailbox) variables.push_back({.symbol = mailbox_symbol, .external = true});
  return variables;
}

Prepared prepare(const std::string& module, const std::string& name,
                 const std::vector<std::string>& managed) {
  const Module given(module, name);
  const Index index(given);
  require_defined(index);
  Variables variables = find_variables(index, managed);
  Module edited = given;
  remove_variables(edited, variables.markers);
  compute_global_size(edited);
  const std::set<Id> sharing = pass_dynamic_shared(edited, variables.dynamic_shared);
  if (variables.mailbox) variables.ids.push_back(variables.mailbox);
  if (!variables.ids.empty()) add_binding(edited, variables.needs.bound(variables.listed), variables.ids);

  Prepared prepared{.module = edited.write(),
                    .variables = std::move(variables.listed),
                    .needs = std::move(variables.needs)};
  for (const EntryPoint& entry : index.kernels()) {
    if (entry.symbol == bind_kernel) given.refuse("the kernel name '", bind_kernel, "' is libcp's own");
    prepared.kernels.push_back(describe_kernel(index, entry));
    prepared.kernels.back().shared_parameter = sharing.contains(entry.function);
  }
  return prepared;
}

}  // namespace cp::spirv
