#include "targets/clang/denormals.hpp"

#include <algorithm>

namespace cp::clang {
namespace {

bool is_float(std::string_view type) { return llvm::lanes_of(type).second == "float"; }

bool computes(const llvm::Instruction& instruction, const llvm::Module& module, Flush what) {
  if (instruction.opcode != "call") {
    return what == Flush::everything && is_one_of(instruction.opcode, {"fadd", "fsub", "fmul", "fdiv", "frem",
                                                                       "fcmp", "fpext", "fptrunc"});
  }
  if (instruction.is_call("@llvm.fmuladd.") || instruction.is_call("@llvm.sqrt."))
    return what == Flush::everything;
  // A function with a body does its own flushing, and copysign and SpecConstant only move bits.
  const llvm::Function* callee = module.function(instruction.callee);
  return callee != nullptr && callee->blocks.empty() &&
         instruction.callee.find("copysign") == std::string::npos &&
         instruction.callee.find("SpecConstant") == std::string::npos;
}

// The instruction that gives `value`, or a zero of its sign if its exponent is zero.
std::string flushed(const llvm::Value& value, Rewriter& out) {
  const std::string type = out.like(value.type, "i32");
  const std::string bits = out.add("bitcast ", value.type, ' ', value.text, " to ", type);
  const std::string exponent = out.add("and ", type, ' ', bits, ", ", out.splat(type, cat(0x7f800000)));
  const std::string sign = out.add("and ", type, ' ', bits, ", ", out.splat(type, cat(INT32_MIN)));
  const std::string kept =
      out.select(out.compare("icmp eq", type, exponent, "zeroinitializer"), type, sign, bits);
  return cat("bitcast ", type, ' ', kept, " to ", value.type);
}

}  // namespace

bool flushes_denormals(const llvm::Function& function, const llvm::Module& module) {
  return attributes_of(function, module).find(flush_attribute) != std::string::npos;
}

void flush_denormals(llvm::Function& function, const llvm::Module& module, Flush what) {
  std::set<std::string> results;  // These are flushed already.
  Rewriter::rewrite(function, "flushed", [&](const llvm::Instruction& instruction, Rewriter& out) {
    if (!computes(instruction, module, what)) return out.keep(instruction);
    std::string text = instruction.text;
    for (const llvm::Value& operand : instruction.operands) {
      if (!is_float(operand.type) || results.contains(operand.text)) continue;
      if (operand.text.starts_with('%')) {
        text = llvm::renamed(text, {{operand.text, out.add(flushed(operand, out))}});
      } else if (operand.text.starts_with("0x")) {  // LLVM always prints a denormal in hexadecimal.
        const std::string constant = out.add(flushed(operand, out));
        text.replace(text.find(operand.text), operand.text.size(), constant);
      }
    }
    const std::string type = module.result_type(instruction);
    if (!is_float(type)) return out.finish(text);
    out.finish(flushed({type, out.add(text)}, out));
    results.insert(instruction.result);
  });
}

}  // namespace cp::clang
