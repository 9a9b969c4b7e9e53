// Replaces instructions of LLVM IR with sequences of others. Each helper takes a scalar or a vector type.
#pragma once

#include <functional>

#include "ir/llvm/ir.hpp"
#include "support/text.hpp"

namespace cp::clang {

// The function's own attributes, and those of the groups that it names.
std::string attributes_of(const llvm::Function& function, const llvm::Module& module);

class Rewriter {
 public:
  // Calls `visit` for each instruction, which ends with keep() or finish(). `purpose` names the new values.
  static void rewrite(llvm::Function& function, std::string_view purpose,
                      const std::function<void(const llvm::Instruction&, Rewriter&)>& visit);

  void keep(const llvm::Instruction& instruction) { written_.push_back(instruction); }

  // Adds the instruction that takes over the visited one's result.
  void finish(const auto&... text) { write(visited_->result, cat(text...)); }

  // Adds an instruction that has no result.
  void add_void(const auto&... text) { write("", cat(text...)); }

  // These three add an instruction, and return the name of its result.
  std::string add(const auto&... text) { return write(cat(prefix_, count_++), cat(text...)); }
  std::string compare(std::string_view how, std::string_view type, std::string_view a, std::string_view b) {
    return add(how, ' ', type, ' ', a, ", ", b);
  }
  std::string select(std::string_view condition, std::string_view type, std::string_view a,
                     std::string_view b) {
    return add(select_text(condition, type, a, b));
  }

  static std::string select_text(std::string_view condition, std::string_view type, std::string_view a,
                                 std::string_view b);
  // The type that has as many lanes as `type`, each an `element`.
  static std::string like(std::string_view type, std::string_view element);
  // The constant of `type` that has `value` in each lane.
  static std::string splat(std::string_view type, std::string_view value);

 private:
  std::string write(const std::string& result, const std::string& text);

  std::string prefix_;
  size_t count_ = 0;
  const llvm::Instruction* visited_ = nullptr;
  std::vector<llvm::Instruction> written_;
};

}  // namespace cp::clang
