#include "policy/spirv/access.hpp"

#include <algorithm>
#include <bit>

#include "ir/spirv/grammar.hpp"
#include "policy/marker.hpp"
#include "policy/spirv/controls.hpp"

namespace cp::policy::spirv {
namespace {

using Shape = Access::Shape;

const Grammar* opencl_grammar_of(const Index& index, const Instruction& instruction) {
  if (instruction.op != spv::OpExtInst || index[instruction.at(0)].string_at(0) != "OpenCL.std")
    return nullptr;
  return opencl_grammar(instruction.at(1));
}

// Reads the memory operands at `first`, if there are any, and returns where they end.
size_t read_memory_operands(const Index& index, const Instruction& instruction, size_t first, Access& access,
                            Access::Side& side) {
  const uint32_t with_operand = spv::MemoryAccessAlignedMask | spv::MemoryAccessMakePointerAvailableMask |
                                spv::MemoryAccessMakePointerVisibleMask |
                                spv::MemoryAccessAliasScopeINTELMaskMask |
                                spv::MemoryAccessNoAliasINTELMaskMask;
  for (const Instruction* each : index.decorations(side.pointer))
    access.ordered |=
        each->at(1) == spv::DecorationVolatile || is_coherent(each->at(1), each->operands.back());
  if (first >= instruction.operands.size()) return first;
  const uint32_t mask = instruction.at(first);
  access.ordered |= (mask & spv::MemoryAccessVolatileMask) != 0;
  if (mask & spv::MemoryAccessAlignedMask) side.alignment = instruction.at(first + 1);
  return first + 1 + std::popcount(mask & with_operand);
}

Access copy_of(const Index& index, const Instruction& instruction) {
  const bool sized = instruction.op == spv::OpCopyMemorySized;
  Access access{Shape::copy, {instruction.at(1)}, {instruction.at(0)}};
  access.count = sized ? instruction.at(2) : 0;
  access.type = index.type_of(instruction.at(0)).at(1);
  // One set of memory operands holds for both sides.
  const size_t first = sized ? 3 : 2;
  const size_t second = read_memory_operands(index, instruction, first, access, access.destination);
  read_memory_operands(index, instruction, second < instruction.operands.size() ? second : first, access,
                       access.source);
  return access;
}

std::optional<Access> opencl_access(const Index& index, const Instruction& instruction) {
  const std::string_view name = opencl_name(index, instruction);
  if (name == "vloadn")
    return Access{Shape::vector, {instruction.at(3)}, {}, instruction.type, 0, instruction.at(2)};
  if (name == "vstoren") {
    const Id data = instruction.at(2);
    return Access{Shape::vector, {}, {instruction.at(4)}, index[data].type, data, instruction.at(3)};
  }
  if (name.starts_with("vload")) return Access{Shape::fixed, {instruction.at(3)}};
  if (name.starts_with("vstore")) return Access{Shape::fixed, {}, {instruction.at(4)}};
  if (is_one_of(name, {"fract", "frexp", "lgamma_r", "modf", "remquo", "sincos"}))
    return Access{Shape::fixed, {}, {instruction.operands.back()}};
  return std::nullopt;
}

Access marked_access(const Index& index, const Instruction& call, const Marker& marker) {
  const Access::Side side{call.at(1), marker.bytes};
  const bool loads = marker.kind == CP_ACCESS_KIND_LOAD;
  // A marker always becomes an access, so it must have a type that one can be written for.
  const Id type = loads ? call.type : index[call.at(2)].type;
  const Instruction& word = index[type].op == spv::OpTypeVector ? index[index[type].at(0)] : index[type];
  if (word.op != spv::OpTypeInt || word.at(0) < 8 || index.layout(type).size != marker.bytes)
    index.module().refuse("a marked access does not have the type that its name says");
  if (loads) return {.source = side, .type = type, .requested = marker.flags};
  return {.destination = side, .type = type, .data = call.at(2), .requested = marker.flags};
}

std::optional<Access> call_access(const Index& index, const Instruction& call) {
  const std::optional<Linkage> callee = index.linkage(call.at(0));
  if (!callee) return std::nullopt;
  if (const auto marker = marker_of(callee->symbol)) return marked_access(index, call, *marker);
  // A builtin that the input calls already says how it is cached.
  if (callee->symbol.starts_with(cat(builtin_prefix, "load_global_")))
    return Access{.shape = Shape::fixed, .source = {call.at(1)}, .type = call.type, .ordered = true};
  if (!callee->symbol.starts_with(cat(builtin_prefix, "store_global_"))) return std::nullopt;
  return Access{Shape::fixed, {}, {call.at(1)}, index[call.at(3)].type, call.at(3), 0, true};
}

Access atomic_of(const Index& index, const Instruction& instruction) {
  Access access{.type = index.type_of(instruction.at(0)).at(1), .ordered = true};
  (instruction.op == spv::OpAtomicLoad ? access.source : access.destination).pointer = instruction.at(0);
  if (instruction.op != spv::OpAtomicLoad && instruction.op != spv::OpAtomicStore)
    access.shape = Shape::atomic;
  const size_t value = instruction.operands.size() > 4 ? 4 : 3;  // A compare-exchange has two semantics.
  if (value < instruction.operands.size()) access.data = instruction.at(value);
  return access;
}

}  // namespace

std::optional<Access> access_of(const Index& index, const Instruction& instruction) {
  Access access;
  switch (instruction.op) {
    case spv::OpLoad:
      access = {Shape::plain, {instruction.at(0)}, {}, instruction.type};
      read_memory_operands(index, instruction, 1, access, access.source);
      return access;
    case spv::OpStore:
      access = {Shape::plain, {}, {instruction.at(0)}, index[instruction.at(1)].type, instruction.at(1)};
      read_memory_operands(index, instruction, 2, access, access.destination);
      return access;
    case spv::OpCopyMemory:
    case spv::OpCopyMemorySized:
      return copy_of(index, instruction);
    case spv::OpExtInst:
      return opencl_access(index, instruction);
    case spv::OpFunctionCall:
      return call_access(index, instruction);
    case spv::OpGroupAsyncCopy:
      return Access{Shape::fixed, {instruction.at(2)}, {instruction.at(1)}};
    case spv::OpSubgroupBlockReadINTEL:
      return Access{Shape::fixed, {instruction.at(0)}};
    case spv::OpSubgroupBlockWriteINTEL:
      return Access{Shape::fixed, {}, {instruction.at(0)}};
    default:
      if (instruction.op_name().starts_with("OpAtomic")) return atomic_of(index, instruction);
      return std::nullopt;
  }
}

bool is_pointer(const Index& index, Id value) {
  const Id type = index[value].type;
  return type != 0 && index[type].op == spv::OpTypePointer;
}

spv::StorageClass storage_of(const Index& index, Id pointer) {
  if (!is_pointer(index, pointer)) index.module().refuse("id ", pointer, " is used as a pointer but is none");
  const uint32_t storage = index.type_of(pointer).at(0);
  if (storage >= spv::StorageClassMax) index.module().refuse("id ", pointer, " has an unknown storage class");
  return static_cast<spv::StorageClass>(storage);
}

std::string_view opencl_name(const Index& index, const Instruction& instruction) {
  const Grammar* grammar = opencl_grammar_of(index, instruction);
  return grammar ? grammar->name : "";
}

std::string operand_kinds(const Index& index, const Instruction& instruction) {
  const Grammar* grammar = core_grammar(instruction.op);
  if (!grammar) {
    fail(CP_RESULT_ERROR_UNSUPPORTED, index.module().name,
         ": policies cannot be applied to SPIR-V with opcode ", instruction.op,
         ", which is newer than the headers that libcp was built with");
  }
  std::string pattern(grammar->operands);
  if (const Grammar* extended = opencl_grammar_of(index, instruction))
    pattern = cat("in", extended->operands);
  std::string kinds;
  for (size_t next = 0; kinds.size() < instruction.operands.size(); ++next) {
    const char kind = pattern.empty() ? 'n' : pattern[std::min(next, pattern.size() - 1)];
    kinds.append(kind == 's' ? instruction.string_at(kinds.size()).size() / 4 + 1 : 1, kind);
  }
  if (instruction.op == spv::OpSwitch) {
    // Each label follows a number as wide as the selector.
    const size_t step = index.type_of(instruction.at(0)).at(0) > 32 ? 3 : 2;
    for (size_t label = 1 + step; label < kinds.size(); label += step) kinds[label] = 'i';
  }
  return kinds;
}

Words ids_of(const Index& index, const Instruction& instruction) {
  const std::string kinds = operand_kinds(index, instruction);
  Words ids;
  for (size_t i = 0; i < kinds.size(); ++i)
    if (kinds[i] == 'i') ids.push_back(instruction.operands[i]);
  return ids;
}

std::string to_string(const Index& index, const Instruction& instruction) {
  const auto shown = [&](Id id) { return index.name(id).empty() ? cat('%', id) : '%' + index.name(id); };
  std::string text = instruction.result ? shown(instruction.result) + " = " : "";
  const std::string_view extended = opencl_name(index, instruction);
  text += extended.empty() ? instruction.op_name() : std::string(extended);
  const Words ids = ids_of(index, instruction);
  for (size_t i = extended.empty() ? 0 : 1; i < ids.size(); ++i) text += ' ' + shown(ids[i]);
  return text;
}

Id import_function(const Index& input, Module& output, const std::string& name, Id result,
                   const Words& parameters) {
  Words signature{result};
  signature.insert(signature.end(), parameters.begin(), parameters.end());
  const Id type = output.intern(spv::OpTypeFunction, 0, signature);
  for (const Function& function : input.module().functions) {
    const std::optional<Linkage> linkage = input.linkage(function.definition.result);
    if (linkage && linkage->symbol == name && function.definition.at(1) == type)
      return function.definition.result;
  }
  const Id id = output.new_id();
  Function function{{spv::OpFunction, result, id, {spv::FunctionControlMaskNone, type}}};
  for (const Id parameter : parameters)
    function.parameters.push_back({spv::OpFunctionParameter, parameter, output.new_id()});
  output.functions.push_back(std::move(function));
  output.intern(spv::OpCapability, 0, {spv::CapabilityLinkage});
  output.add({spv::OpName, 0, 0, with_string({id}, name)});
  output.add({spv::OpDecorate, 0, 0,
              with_string({id, spv::DecorationLinkageAttributes}, name, {spv::LinkageTypeImport})});
  return id;
}

}  // namespace cp::policy::spirv
