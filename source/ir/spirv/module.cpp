#include "ir/spirv/module.hpp"

#include <algorithm>
#include <cstring>

#include "ir/spirv/grammar.hpp"

namespace cp::spirv {
namespace {

constexpr size_t header_words = 5;
constexpr Id max_bound = 1U << 30;

// The rank of the opcode's section, in the order of the specification's "Logical Layout of a Module".
int section_of(spv::Op op) {
  switch (op) {
    case spv::OpCapability:
      return 0;
    case spv::OpExtension:
      return 1;
    case spv::OpExtInstImport:
      return 2;
    case spv::OpMemoryModel:
      return 3;
    case spv::OpEntryPoint:
      return 4;
    case spv::OpExecutionMode:
    case spv::OpExecutionModeId:
      return 5;
    case spv::OpString:
    case spv::OpSource:
    case spv::OpSourceExtension:
    case spv::OpSourceContinued:
      return 6;
    case spv::OpName:
    case spv::OpMemberName:
      return 7;
    case spv::OpModuleProcessed:
      return 8;
    case spv::OpDecorate:
    case spv::OpMemberDecorate:
    case spv::OpDecorationGroup:
    case spv::OpGroupDecorate:
    case spv::OpGroupMemberDecorate:
    case spv::OpDecorateId:
    case spv::OpDecorateString:
    case spv::OpMemberDecorateString:
    case spv::OpAliasDomainDeclINTEL:
    case spv::OpAliasScopeDeclINTEL:
    case spv::OpAliasScopeListDeclINTEL:
      return 9;
    default:
      return 10;
  }
}

Instruction decode(const Module& module, std::span<const uint32_t> words) {
  Instruction instruction{static_cast<spv::Op>(words[0] & spv::OpCodeMask)};
  size_t next = 1;
  if (const Grammar* grammar = core_grammar(instruction.op)) {
    if (words.size() < 1U + grammar->has_type + grammar->has_result + grammar->required)
      module.refuse("an ", grammar->name, " has too few operands");
    const auto id = [&] {
      if (words[next] == 0 || words[next] >= module.bound)
        module.refuse("an ", grammar->name, " has the id ", words[next], ", outside the module's bound");
      return words[next++];
    };
    if (grammar->has_type) instruction.type = id();
    if (grammar->has_result) instruction.result = id();
  }
  instruction.operands.assign(words.begin() + next, words.end());
  return instruction;
}

void encode(const Module& module, const Instruction& instruction, Words& words) {
  const size_t count = 1 + (instruction.type != 0) + (instruction.result != 0) + instruction.operands.size();
  if (count > UINT16_MAX) module.refuse("an ", instruction.op_name(), " is too long");
  words.push_back(count << spv::WordCountShift | instruction.op);
  if (instruction.type) words.push_back(instruction.type);
  if (instruction.result) words.push_back(instruction.result);
  words.insert(words.end(), instruction.operands.begin(), instruction.operands.end());
}

}  // namespace

std::string Instruction::op_name() const {
  const Grammar* grammar = core_grammar(op);
  return grammar ? std::string(grammar->name) : cat("Op", op);
}

std::span<const uint32_t> Instruction::from(size_t operand) const {
  if (operand > operands.size())
    fail(CP_RESULT_ERROR_INVALID_IMAGE, "SPIR-V: an ", op_name(), " is out of place or has too few operands");
  return std::span(operands).subspan(operand);
}

uint32_t Instruction::at(size_t operand) const {
  from(operand + 1);
  return operands[operand];
}

std::string Instruction::string_at(size_t operand) const {
  const std::span<const uint32_t> words = from(operand);
  const std::string_view text(reinterpret_cast<const char*>(words.data()), words.size_bytes());
  const size_t end = text.find('\0');
  if (end == std::string_view::npos)
    fail(CP_RESULT_ERROR_INVALID_IMAGE, "SPIR-V: the string of an ", op_name(), " has no end");
  return std::string(text.substr(0, end));
}

Words with_string(Words before, std::string_view text, const Words& after) {
  const size_t start = before.size();
  before.resize(start + text.size() / 4 + 1);
  std::ranges::copy(text, reinterpret_cast<char*>(&before[start]));
  before.insert(before.end(), after.begin(), after.end());
  return before;
}

bool is_spirv(std::string_view bytes) { return bytes.starts_with("\x03\x02\x23\x07"); }

Module::Module(std::string_view bytes, std::string name) : name(std::move(name)) {
  if (!is_spirv(bytes)) refuse("this is not little-endian SPIR-V");
  if (bytes.size() % 4 != 0 || bytes.size() < 4 * header_words) refuse("the SPIR-V is truncated");
  Words words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  version = words[1];
  generator = words[2];
  bound = words[3];
  if (bound > max_bound) refuse("the id bound ", bound, " is too large");

  bool inside = false;
  for (std::span<const uint32_t> rest = std::span(words).subspan(header_words); !rest.empty();) {
    const size_t count = rest[0] >> spv::WordCountShift;
    if (count == 0 || count > rest.size()) refuse("the SPIR-V is truncated or damaged");
    Instruction instruction = decode(*this, rest.first(count));
    rest = rest.subspan(count);
    if (instruction.op == spv::OpFunction || instruction.op == spv::OpFunctionEnd) {
      if (inside == (instruction.op == spv::OpFunction))
        refuse("an ", instruction.op_name(), " is out of place");
      inside = !inside;
      if (inside) functions.push_back({std::move(instruction)});
    } else if (functions.empty()) {
      globals.push_back(std::move(instruction));
    } else if (inside && instruction.op == spv::OpFunctionParameter) {
      functions.back().parameters.push_back(std::move(instruction));
    } else {
      (inside ? functions.back().body : functions.back().after).push_back(std::move(instruction));
    }
  }
  if (inside) refuse("the SPIR-V is truncated: its last function has no end");
  if (std::ranges::count(globals, spv::OpMemoryModel, &Instruction::op) != 1)
    refuse("the SPIR-V is truncated or damaged: it needs one OpMemoryModel");
}

std::string Module::write() const {
  Words words{spv::MagicNumber, version, generator, bound, 0};
  const auto put = [&](const std::vector<Instruction>& instructions) {
    for (const Instruction& instruction : instructions) encode(*this, instruction, words);
  };
  put(globals);
  for (const Function& function : functions) {
    encode(*this, function.definition, words);
    put(function.parameters);
    put(function.body);
    encode(*this, {spv::OpFunctionEnd}, words);
    put(function.after);
  }
  return {reinterpret_cast<const char*>(words.data()), 4 * words.size()};
}

Id Module::add(Instruction instruction) {
  const int section = section_of(instruction.op);
  const auto last = std::find_if(globals.rbegin(), globals.rend(),
                                 [&](const Instruction& each) { return section_of(each.op) <= section; });
  return globals.insert(last.base(), std::move(instruction))->result;
}

Id Module::intern(spv::Op op, Id type, const Words& operands) {
  for (const Instruction& each : globals)
    if (each.op == op && each.type == type && each.operands == operands) return each.result;
  const Grammar* grammar = core_grammar(op);
  return add({op, type, grammar && grammar->has_result ? new_id() : 0, operands});
}

}  // namespace cp::spirv
