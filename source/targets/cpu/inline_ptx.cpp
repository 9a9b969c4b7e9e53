#include "targets/cpu/inline_ptx.hpp"

#include <algorithm>
#include <utility>

#include "ir/llvm/metadata.hpp"
#include "targets/clang/rewriter.hpp"
#include "targets/cpu/ptx_statement.hpp"

namespace cp::cpu {
namespace {

using namespace ptx;

// The statements of an asm call's text, without comments and the braces of scopes.
Strings statements_of(std::string_view text) {
  std::string plain;
  for (const std::string_view line : split(text, '\n')) plain += cat(line.substr(0, line.find("//")), ' ');
  std::ranges::replace(plain, '\t', ' ');
  Strings statements;
  for (std::string_view piece : split(plain, ';')) {
    piece.remove_prefix(std::min(piece.find_first_not_of("{} "), piece.size()));
    if (!piece.empty()) statements.emplace_back(trim(piece));
  }
  return statements;
}

// `.reg .u32 a, b`. A register starts as zero.
void declare_registers(std::string_view text, Assembly& out) {
  text = trim(text);
  const std::string kind(text.substr(0, text.find(' ')));
  if (kind != ".pred" && !(kind.size() == 4 && is_one_of(kind.substr(2), {"16", "32", "64"})))
    throw Untranslated();
  for (const std::string_view name : llvm::split_list(text.substr(kind.size()))) {
    if (!out.registers.try_emplace(std::string(name), kind == ".pred" ? "i1" : 'i' + kind.substr(2), "0")
             .second)
      throw Untranslated();
  }
}

void run_statement(std::string_view text, Assembly& out) {
  const auto take_word = [&] {
    const std::string_view word = text.substr(0, text.find_first_of(" {["));
    text = trim(text.substr(word.size()));
    return word;
  };
  if (text.starts_with(".reg")) return declare_registers(text.substr(4), out);
  out.predicate = text.starts_with('@') ? out.read(std::string(take_word().substr(1)), "i1") : "";
  const auto words = split(take_word(), '.');
  const auto operands = llvm::split_list(text);
  translate({std::string(words[0]), {words.begin() + 1, words.end()}, {operands.begin(), operands.end()}},
            out);
}

// Runs the call's statements. Its operands are $0, $1 and so on: first the outputs, then the inputs.
// Returns the call's result, if it has one.
std::string run_call(const llvm::Instruction& call, const llvm::Module& module, Assembly& out) {
  Strings strings;  // The text and the constraints.
  for (std::string_view rest = call.text; !rest.empty() && strings.size() < 2;) {
    if (const std::string_view token = llvm::take_token(rest); token.starts_with('"'))
      strings.push_back(llvm::unquoted(token));
  }
  const Strings statements = statements_of(strings.empty() ? "" : strings[0]);
  if (strings.size() < 2 || statements.empty()) throw Untranslated();
  const bool several = call.type.starts_with('{');
  size_t outputs = 0;
  size_t inputs = 0;
  for (const std::string_view constraint : split(strings[1], ',')) {
    if (constraint.empty() || constraint.starts_with('~')) continue;
    if (constraint.find('*') != std::string_view::npos) throw Untranslated();
    if (constraint.starts_with('=')) {
      const std::string type = several ? module.member(call.type, outputs).first : call.type;
      out.registers[cat('$', outputs++)] = {type, "zeroinitializer"};
      continue;
    }
    llvm::Value value = call.operands.at(inputs);
    // A constant is pasted into the text as a signed number, so it has no width of its own.
    if (is_one_of(constraint, {"n", "i"}) && is_one_of(value.type, {"i8", "i16", "i32"}))
      value = {"i64", out.add("sext ", value.type, ' ', value.text, " to i64")};
    out.registers[cat('$', outputs + inputs++)] = value;
    if (parse_number(constraint)) out.write(cat('$', constraint), value);  // It is an output too.
  }
  for (const std::string& statement : statements) run_statement(statement, out);
  if (!several) return outputs == 0 ? "" : out.registers["$0"].text;
  std::string all = "poison";
  for (size_t i = 0; i < outputs; ++i) {
    const auto& [type, value] = out.registers[cat('$', i)];
    all = out.add("insertvalue ", call.type, ' ', all, ", ", type, ' ', value, ", ", i);
  }
  return all;
}

}  // namespace

void translate_inline_ptx(llvm::Module& module) {
  std::set<std::string> declarations;
  for (llvm::Function& function : module.functions) {
    if (!any_instruction(function, [](const llvm::Instruction& each) { return each.callee == "asm"; }))
      continue;
    Carry carry;
    size_t calls = 0;
    clang::Rewriter::rewrite(function, "ptx", [&](const llvm::Instruction& each, clang::Rewriter& rewriter) {
      // The carry flag is followed from one asm statement to the next only in straight code with no calls.
      const bool breaks = is_one_of(each.opcode, {"br", "switch", "ret", "unreachable"}) ||
                          (!each.callee.empty() && !each.is_call("@llvm."));
      const Carry before = breaks ? std::exchange(carry, {}) : carry;
      if (each.callee != "asm") return rewriter.keep(each);
      Assembly out(cat("%cp.asm.", calls++, '.'), before, llvm::has_word(each.text, "sideeffect"));
      std::string result;
      try {
        result = run_call(each, module, out);
      } catch (const Untranslated&) {
        return rewriter.keep(each);
      }
      // A "memory" clobber keeps the compiler from moving accesses across the statement.
      const bool clobbers = each.text.find("~{memory}") != std::string::npos;
      if (clobbers) rewriter.add_void(R"(fence syncscope("singlethread") seq_cst)");
      for (const std::string& line : out.lines) rewriter.add_void(line);
      if (clobbers) rewriter.add_void(R"(fence syncscope("singlethread") seq_cst)");
      if (!each.result.empty()) rewriter.finish("freeze ", each.type, ' ', result);
      declarations.merge(out.declarations);
      carry = out.carry;
    });
  }
  for (const std::string& declaration : declarations) module.declare(declaration);
}

}  // namespace cp::cpu
