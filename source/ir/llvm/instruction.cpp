// Parses and prints one instruction of LLVM IR, and splits a block at one.
#include <algorithm>
#include <set>

#include "ir/llvm/ir.hpp"
#include "support/error.hpp"

namespace cp::llvm {
namespace {

std::string_view take_opcode(std::string_view& text) {
  const std::string_view word = take_token(text);
  return is_one_of(word, {"tail", "musttail", "notail"}) ? take_token(text) : word;
}

struct CallParts {
  std::string_view type;
  std::string_view callee;
  std::vector<std::string_view> arguments;
};

CallParts split_call(std::string_view rest) {
  CallParts parts{take_type(rest)};
  std::string_view token = take_token(rest);
  if (token.starts_with('(')) token = take_token(rest);  // The signature of a variadic function.
  parts.callee = token;
  while (!token.empty() && token[0] != '(') token = take_token(rest);
  parts.arguments = split_list(inside(token));
  return parts;
}

void decode_call(Instruction& call, std::string_view rest) {
  const CallParts parts = split_call(rest);
  call.type = parts.type;
  call.callee = parts.callee;
  for (const auto argument : parts.arguments) call.operands.push_back(typed_value(argument));
}

void decode_phi(Instruction& phi, std::string_view rest) {
  phi.type = take_type(rest);
  for (const auto piece : split_list(rest)) {
    const auto pair = split_list(inside(piece));
    if (!piece.starts_with('[') || pair.size() != 2) continue;
    phi.operands.push_back({phi.type, std::string(pair[0])});
    phi.labels.emplace_back(pair[1]);
  }
}

void decode_labels(Instruction& branch) {
  constexpr std::string_view keyword = "label ";
  const std::string_view text = branch.text;
  for_each_name(text, "%", [&](std::string_view name) {
    if (text.substr(0, name.data() - text.data()).ends_with(keyword)) branch.labels.emplace_back(name);
  });
}

void decode_operands(Instruction& instruction, std::string_view rest) {
  const std::string& opcode = instruction.opcode;
  for (std::string_view piece : split_list(rest)) {
    if (piece.starts_with('!') || piece.starts_with("align ") || piece.starts_with("addrspace(")) continue;
    if (instruction.type.empty() && (opcode == "load" || opcode == "alloca" || opcode == "getelementptr")) {
      instruction.type = take_type(piece);
      continue;
    }
    std::string_view after_type = piece;
    std::string type(take_type(after_type));
    const std::string_view value = take_value(after_type);
    if (type == "label" || type == "void" || (type.empty() && instruction.operands.empty())) continue;
    if (value.empty() && !instruction.operands.empty()) {
      // A second operand has the type of the first, and an aggregate's index has none.
      instruction.operands.push_back({instruction.operands[0].type, std::string(piece)});
      continue;
    }
    instruction.operands.push_back({std::move(type), std::string(value)});
    if (take_token(after_type) == "to") instruction.type = take_type(after_type);
  }
}

size_t least_operands(const std::string& opcode) {
  static const auto& counts = *new std::map<std::string_view, size_t>{
      {"ret", 0},         {"br", 0},    {"unreachable", 0},   {"fence", 0},         {"alloca", 0},
      {"call", 0},        {"store", 2}, {"select", 3},        {"atomicrmw", 2},     {"cmpxchg", 3},
      {"add", 2},         {"sub", 2},   {"shufflevector", 3}, {"insertelement", 3}, {"insertvalue", 3},
      {"extractvalue", 2}};
  const auto found = counts.find(opcode);
  return found == counts.end() ? 1 : found->second;
}

}  // namespace

Instruction::Instruction(std::string_view source, uint32_t line) : line(line) {
  if (source.starts_with('%')) {
    result = take_token(source);
    if (take_token(source) != "=") fail(CP_RESULT_ERROR_INVALID_IMAGE, "expected '=' after ", result);
  }
  text = trim(source);
  location = detach(text, "!dbg");
  std::string_view rest = text;
  opcode = take_opcode(rest);
  if (opcode.starts_with('#')) return;  // A debug record.
  if (opcode == "invoke" || opcode == "callbr" || opcode == "indirectbr") {
    fail(CP_RESULT_ERROR_INVALID_IMAGE, "device code cannot use '", opcode, "'");
  }
  if (opcode == "call") {
    decode_call(*this, rest);
  } else if (opcode == "phi") {
    decode_phi(*this, rest);
  } else if (opcode == "switch") {
    operands.push_back(typed_value(rest));
  } else {
    decode_operands(*this, rest);
  }
  if (opcode == "br" || opcode == "switch") decode_labels(*this);
  const bool lacks_part = ((opcode == "br" || opcode == "switch") && labels.empty()) ||
                          (opcode == "call" && callee.empty()) || operands.size() < least_operands(opcode);
  if (lacks_part) fail(CP_RESULT_ERROR_INVALID_IMAGE, "malformed instruction '", str(), "'");
}

std::string Instruction::str() const {
  return cat(result, result.empty() ? "" : " = ", text, location.empty() ? "" : ", !dbg ", location);
}

std::vector<std::string_view> Instruction::arguments() const {
  std::string_view rest = text;
  take_opcode(rest);
  return split_call(rest).arguments;
}

void Function::split_block(size_t index, size_t at, const std::string& label) {
  auto& first = blocks[index].instructions;
  const auto middle = first.begin() + static_cast<ptrdiff_t>(at);
  Block rest{label, {std::make_move_iterator(middle), std::make_move_iterator(first.end())}};
  first.erase(middle, first.end());
  first.emplace_back(cat("br label ", label));
  const Renaming predecessor{{blocks[index].label, label}};
  const std::vector<std::string> successors = rest.instructions.back().labels;
  blocks.insert(blocks.begin() + static_cast<ptrdiff_t>(index) + 1, std::move(rest));
  for (Block& block : blocks) {
    if (std::ranges::find(successors, block.label) == successors.end()) continue;
    for (Instruction& phi : block.instructions) {
      if (phi.opcode != "phi") break;
      phi = Instruction(renamed(phi.str(), predecessor), phi.line);
    }
  }
}

}  // namespace cp::llvm
