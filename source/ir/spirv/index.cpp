// spirv::Index: look-ups by id in a SPIR-V module, and the layouts of its types.
#include <algorithm>
#include <bit>

#include "ir/spirv/module.hpp"

namespace cp::spirv {
namespace {

// Small enough that sums of sizes cannot overflow.
constexpr uint64_t max_size = uint64_t{1} << 46;

uint64_t round_up(uint64_t size, uint64_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

}  // namespace

Index::Index(const Module& module) : module_(module) {
  for (const Instruction& instruction : module.globals) {
    define(instruction);
    if (instruction.op == spv::OpName) names_[instruction.at(0)] = &instruction;
    if (instruction.op == spv::OpDecorate) decorations_[instruction.at(0)].push_back(&instruction);
    if (instruction.op == spv::OpEntryPoint && instruction.at(0) == spv::ExecutionModelKernel)
      kernels_.push_back({instruction.string_at(2), instruction.at(1), &instruction});
    if (instruction.op == spv::OpGroupDecorate) {
      const Id group = instruction.at(0);
      std::vector<const Instruction*> own = decorations_[group];
      std::erase_if(own, [&](const Instruction* each) { return each->at(0) != group; });
      for (const Id target : instruction.from(1))
        if (target != group) decorations_[target].insert(decorations_[target].end(), own.begin(), own.end());
    }
    // A type's parts come before it, so this needs no recursion.
    lay_out(instruction);
  }
  for (const Function& function : module.functions) {
    define(function.definition);
    functions_[function.definition.result] = &function;
    for (const Instruction& instruction : function.parameters) define(instruction);
    for (const Instruction& instruction : function.body) define(instruction);
  }
  for (const EntryPoint& kernel : kernels_)
    if (function(kernel.function).body.empty()) module.refuse("kernel '", kernel.symbol, "' has no body");
}

void Index::define(const Instruction& instruction) {
  if (instruction.result && !definitions_.emplace(instruction.result, &instruction).second)
    module_.refuse("id ", instruction.result, " is defined twice");
}

void Index::lay_out(const Instruction& type) {
  const auto known = [&](Id id) { return layouts_.contains(id); };
  const auto times = [&](uint64_t size, uint64_t count) {
    if (count != 0 && size > max_size / count) module_.refuse("type ", type.result, " is too large");
    return size * count;
  };
  const auto scalar = [](uint64_t size) { return Layout{size, std::max<uint64_t>(size, 1)}; };
  switch (type.op) {
    case spv::OpTypeBool:
      layouts_[type.result] = scalar(1);
      break;
    case spv::OpTypeInt:
    case spv::OpTypeFloat:
      layouts_[type.result] = scalar(std::bit_ceil((uint64_t{type.at(0)} + 7) / 8));
      break;
    case spv::OpTypeForwardPointer:
      layouts_[type.at(0)] = scalar(8);
      break;
    case spv::OpTypePointer:
      layouts_[type.result] = scalar(8);
      break;
    case spv::OpTypeVector:
      if (known(type.at(0)))
        layouts_[type.result] = scalar(times(layout(type.at(0)).size, std::bit_ceil(uint64_t{type.at(1)})));
      break;
    case spv::OpTypeArray: {
      const Instruction& length = (*this)[type.at(1)];
      if (!known(type.at(0)) || (length.op != spv::OpConstant && length.op != spv::OpSpecConstant)) break;
      const uint64_t count = length.at(0) | (length.operands.size() > 1 ? uint64_t{length.at(1)} << 32 : 0);
      layouts_[type.result] = {times(layout(type.at(0)).size, count), layout(type.at(0)).alignment};
      break;
    }
    case spv::OpTypeStruct: {
      if (!std::ranges::all_of(type.operands, known)) break;
      const bool packed = decoration(type.result, spv::DecorationCPacked) != nullptr;
      Layout whole;
      for (const Id member : type.operands) {
        const uint64_t alignment = packed ? 1 : layout(member).alignment;
        whole.offsets.push_back(round_up(whole.size, alignment));
        whole.size = times(whole.offsets.back() + layout(member).size, 1);
        whole.alignment = std::max(whole.alignment, alignment);
      }
      whole.size = round_up(whole.size, whole.alignment);
      layouts_[type.result] = std::move(whole);
      break;
    }
    default:
      break;
  }
}

const Layout& Index::layout(Id type) const {
  const auto found = layouts_.find(type);
  if (found == layouts_.end()) module_.refuse("the size of type ", type, " is not known");
  return found->second;
}

const Instruction* Index::find(Id id) const {
  const auto found = definitions_.find(id);
  return found == definitions_.end() ? nullptr : found->second;
}

const Instruction& Index::operator[](Id id) const {
  const Instruction* found = find(id);
  if (!found) module_.refuse("the SPIR-V is truncated or damaged: id ", id, " is not defined");
  return *found;
}

const Function& Index::function(Id id) const {
  const auto found = functions_.find(id);
  if (found == functions_.end())
    module_.refuse("the SPIR-V is truncated or damaged: id ", id, " is no function");
  return *found->second;
}

std::string Index::name(Id id) const {
  const auto found = names_.find(id);
  return found == names_.end() ? "" : found->second->string_at(1);
}

std::span<const Instruction* const> Index::decorations(Id id) const {
  const auto found = decorations_.find(id);
  return found == decorations_.end() ? std::span<const Instruction* const>() : found->second;
}

const Instruction* Index::decoration(Id id, spv::Decoration kind) const {
  for (const Instruction* each : decorations(id))
    if (each->at(1) == kind) return each;
  return nullptr;
}

std::optional<Linkage> Index::linkage(Id id) const {
  const Instruction* found = decoration(id, spv::DecorationLinkageAttributes);
  if (!found) return std::nullopt;
  const uint32_t type = found->operands.back();
  if (type > spv::LinkageTypeLinkOnceODR) module_.refuse("id ", id, " has an unknown kind of linkage");
  return Linkage{found->string_at(2), static_cast<spv::LinkageType>(type)};
}

bool Index::is_by_value(Id parameter) const {
  return std::ranges::any_of(decorations(parameter), [](const Instruction* each) {
    return each->at(1) == spv::DecorationFuncParamAttr && each->at(2) == spv::FunctionParameterAttributeByVal;
  });
}

std::optional<int64_t> Index::integer(Id id) const {
  const Instruction* value = find(id);
  if (!value || (value->op != spv::OpConstant && value->op != spv::OpConstantNull)) return std::nullopt;
  const Instruction& type = type_of(id);
  if (type.op != spv::OpTypeInt || type.at(0) == 0 || type.at(0) > 64) return std::nullopt;
  if (value->op == spv::OpConstantNull) return 0;
  const uint64_t bits = value->at(0) | (type.at(0) > 32 ? uint64_t{value->at(1)} << 32 : 0);
  const uint32_t unused = 64 - type.at(0);
  return static_cast<int64_t>(bits << unused) >> unused;
}

}  // namespace cp::spirv
