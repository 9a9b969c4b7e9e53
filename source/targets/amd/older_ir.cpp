#include "targets/amd/older_ir.hpp"

#include "ir/llvm/ir.hpp"
#include "support/text.hpp"

namespace cp::amd {
namespace {

constexpr std::string_view new_descriptor = "@llvm.amdgcn.make.buffer.rsrc.p8.";

bool is_new_hint(std::string_view token, std::string_view previous) {
  const std::string_view word = token.substr(0, token.find('('));
  if (word == "memory") return token.find("errnomem") != token.npos || token.find("target_mem") != token.npos;
  if (word == "nuw") return is_one_of(previous, {"getelementptr", "inbounds", "trunc"});
  if (word == "nsw") return previous == "trunc";
  if (is_one_of(word, {"captures", "initializes", "range"})) return word != token;
  return is_one_of(word, {"samesign", "nusw", "dead_on_return", "nocreateundeforpoison"});
}

// Removes the hints that is_new_hint() knows, each of which follows a space. `code` must hold no string.
std::string without_new_hints(std::string_view code) {
  std::string kept;
  std::string_view previous;
  for (size_t space = 0; (space = code.find(' ')) != code.npos;) {
    kept += code.substr(0, space);
    code.remove_prefix(space + 1);
    std::string_view rest = code;
    const std::string_view token =
        code.empty() || code[0] < 'a' || code[0] > 'z' ? "" : llvm::take_token(rest);
    if (!rest.starts_with(':') && is_new_hint(token, previous)) {
      code = rest;
    } else {
      kept += ' ';
      previous = token;
    }
  }
  return kept.append(code);
}

// The older form of a make.buffer.rsrc call: a 32-bit count of records, and only the base's type in the name.
std::string older_descriptor(const llvm::Instruction& call, llvm::Module& declarations) {
  const std::string name = cat("@llvm.amdgcn.make.buffer.rsrc.", call.callee.substr(new_descriptor.size()));
  const auto operand = [&](size_t i) { return cat(call.operands[i].type, ' ', call.operands[i].text); };
  const std::string count = llvm::name_of('%', llvm::symbol_of(call.result) + ".records");
  declarations.declare(cat("declare ", call.type, ' ', name, '(', call.operands[0].type, ", i16, i32, i32)"));
  return cat(count, call.operands[2].type == "i32" ? " = bitcast " : " = trunc ", operand(2), " to i32\n",
             call.result, " = call ", call.type, ' ', name, '(', operand(0), ", ", operand(1), ", i32 ",
             count, ", ", operand(3), ')');
}

}  // namespace

std::optional<std::string> in_older_spelling(const std::string& text) {
  llvm::Module module = llvm::parse("the IR", text);
  std::erase_if(module.header, [](const std::string& line) { return line.starts_with("target datalayout"); });
  const std::string before = print(module);
  llvm::Module declarations;
  for (llvm::Function& function : module.functions) {
    for (llvm::Block& block : function.blocks) {
      std::erase_if(block.instructions, [](const llvm::Instruction& each) {
        return each.is_call("@llvm.lifetime.") && each.operands.size() == 1;
      });
      for (size_t at = 0; at < block.instructions.size(); ++at) {
        if (!block.instructions[at].is_call(new_descriptor) || block.instructions[at].operands.size() != 4)
          continue;
        const std::string lines = older_descriptor(block.instructions[at], declarations);
        block.instructions.erase(block.instructions.begin() + static_cast<ptrdiff_t>(at));
        insert_lines(block, at, lines);
      }
    }
  }
  std::erase_if(module.functions, [](const llvm::Function& each) {
    return each.name.starts_with(new_descriptor) ||
           (each.name.starts_with("@llvm.lifetime.") && each.parameters.size() == 1);
  });
  module.functions.insert(module.functions.end(), declarations.functions.begin(),
                          declarations.functions.end());

  const std::string printed = print(module);
  std::vector<std::string> pieces;
  for (const std::string_view piece : split(printed, '"'))
    pieces.push_back(pieces.size() % 2 == 0 ? without_new_hints(piece) : std::string(piece));
  std::string after = join(pieces, "\"");
  return after == before ? std::nullopt : std::optional(std::move(after));
}

}  // namespace cp::amd
