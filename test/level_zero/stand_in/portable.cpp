// From the SPIR-V that Intel's compiler took to what PoCL takes.
#include <algorithm>

#include "policy/spirv/access.hpp"
#include "stand_in.hpp"

namespace stand_in {
namespace {

using namespace cp::policy::spirv;

Id add(Module& module, Function& function, spv::Op op, Id type, const Words& operands) {
  function.body.push_back({op, type, type || op == spv::OpLabel ? module.new_id() : 0, operands});
  return function.body.back().result;
}

// A builtin moves what its name says, at the alignment of one element, whatever its cache controls are.
void define_builtin(Module& module, const Index& index, Function& function, const std::string& name) {
  const Id pointer = function.parameters[0].result;
  const Instruction& type = index[index.type_of(pointer).at(1)];
  const auto alignment =
      static_cast<uint32_t>(index.layout(type.op == spv::OpTypeVector ? type.at(0) : type.result).size);
  const uint32_t count = type.op == spv::OpTypeVector ? type.at(1) : 1;
  const std::string moved = cp::cat(alignment == 1   ? "uchar_"
                                    : alignment == 2 ? "ushort_"
                                    : alignment == 4 ? "uint"
                                                     : "ulong",
                                    count > 1 ? cp::cat(count) : "");
  require(name.find("_global_" + moved) != std::string::npos,
          "a builtin's pointer is not of the type in its name");
  add(module, function, spv::OpLabel, 0, {});
  if (function.parameters.size() == 3) {
    Id value =
        add(module, function, spv::OpLoad, type.result, {pointer, spv::MemoryAccessAlignedMask, alignment});
    if (alignment < 4) value = add(module, function, spv::OpUConvert, function.definition.type, {value});
    add(module, function, spv::OpReturnValue, 0, {value});
    return;
  }
  Id value = function.parameters[2].result;
  if (alignment < 4) value = add(module, function, spv::OpUConvert, type.result, {value});
  add(module, function, spv::OpStore, 0, {pointer, value, spv::MemoryAccessAlignedMask, alignment});
  add(module, function, spv::OpReturn, 0, {});
}

void define_fence(Module& module, Function& function) {
  const auto constant = [&](uint32_t value) {
    return module.intern(spv::OpConstant, function.parameters[0].type, {value});
  };
  add(module, function, spv::OpLabel, 0, {});
  add(module, function, spv::OpMemoryBarrier, 0,
      {constant(spv::ScopeDevice), constant(spv::MemorySemanticsSequentiallyConsistentMask |
                                            spv::MemorySemanticsCrossWorkgroupMemoryMask)});
  add(module, function, spv::OpReturn, 0, {});
}

void add_address_kernel(Module& module, const Words& variables) {
  module.intern(spv::OpCapability, 0, {spv::CapabilityInt64});
  const Id address = module.intern(spv::OpTypeInt, 0, {64, 0});
  const Id table = module.intern(spv::OpTypePointer, 0, {spv::StorageClassCrossWorkgroup, address});
  const Id nothing = module.intern(spv::OpTypeVoid, 0, {});
  const Id signature = module.intern(spv::OpTypeFunction, 0, {nothing, table});
  Function kernel{{spv::OpFunction, nothing, module.new_id(), {0, signature}},
                  {{spv::OpFunctionParameter, table, module.new_id()}}};
  add(module, kernel, spv::OpLabel, 0, {});
  for (uint32_t i = 0; i < variables.size(); ++i) {
    const Id place = add(module, kernel, spv::OpPtrAccessChain, table,
                         {kernel.parameters[0].result, module.intern(spv::OpConstant, address, {i, 0})});
    add(module, kernel, spv::OpStore, 0,
        {place, add(module, kernel, spv::OpConvertPtrToU, address, {variables[i]})});
  }
  add(module, kernel, spv::OpReturn, 0, {});
  module.add({spv::OpEntryPoint, 0, 0,
              with_string({spv::ExecutionModelKernel, kernel.definition.result}, address_kernel, variables)});
  module.functions.push_back(std::move(kernel));
}

}  // namespace

Portable make_portable(std::string_view bytes) {
  const Module input(bytes, "the module");
  const Index index(input);
  Module module = input;
  for (Function& function : module.functions) {
    const Id id = function.definition.result;
    const std::optional<Linkage> linkage = index.linkage(id);
    if (!linkage || !linkage->symbol.starts_with(builtin_prefix)) continue;
    if (linkage->symbol.find("_fence_") != std::string::npos) {
      define_fence(module, function);
    } else {
      define_builtin(module, index, function, linkage->symbol);
    }
    std::erase_if(module.globals,
                  [&](const Instruction& each) { return each.op == spv::OpDecorate && each.at(0) == id; });
  }
  std::ranges::stable_partition(module.functions, [](const Function& each) { return each.body.empty(); });

  Portable portable;
  Words variables;
  for (const Instruction& global : input.globals) {
    const std::optional<Linkage> linkage =
        global.op == spv::OpVariable ? index.linkage(global.result) : std::nullopt;
    if (!linkage || linkage->type == spv::LinkageTypeImport || global.at(0) == spv::StorageClassWorkgroup)
      continue;
    variables.push_back(global.result);
    portable.variables.push_back({linkage->symbol, index.layout(index[global.type].at(1)).size});
  }
  if (!variables.empty()) add_address_kernel(module, variables);
  portable.module = module.write();
  return portable;
}

}  // namespace stand_in
