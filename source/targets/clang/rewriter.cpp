#include "targets/clang/rewriter.hpp"

#include <utility>

namespace cp::clang {

std::string attributes_of(const llvm::Function& function, const llvm::Module& module) {
  std::string attributes = function.suffix;
  llvm::for_each_name(function.suffix, "#", [&](std::string_view name) {
    if (const auto group = module.attributes.find(name); group != module.attributes.end())
      attributes += cat(' ', llvm::inside(group->second));
  });
  return attributes;
}

void Rewriter::rewrite(llvm::Function& function, std::string_view purpose,
                       const std::function<void(const llvm::Instruction&, Rewriter&)>& visit) {
  Rewriter out;
  // The function may have been rewritten before, so the new names must differ from that time's.
  out.prefix_ = cat("%cp.", purpose, '.');
  while (any_instruction(function, [&](const auto& each) { return each.result.starts_with(out.prefix_); }))
    out.prefix_ += '.';
  for (llvm::Block& block : function.blocks) {
    for (const llvm::Instruction& instruction : block.instructions) {
      out.visited_ = &instruction;
      visit(instruction, out);
    }
    block.instructions = std::exchange(out.written_, {});
  }
}

std::string Rewriter::write(const std::string& result, const std::string& text) {
  written_.emplace_back(result.empty() ? text : cat(result, " = ", text), visited_->line).location =
      visited_->location;
  return result;
}

std::string Rewriter::select_text(std::string_view condition, std::string_view type, std::string_view a,
                                  std::string_view b) {
  return cat("select ", like(type, "i1"), ' ', condition, ", ", type, ' ', a, ", ", type, ' ', b);
}

std::string Rewriter::like(std::string_view type, std::string_view element) {
  const uint64_t lanes = llvm::lanes_of(type).first;
  return lanes == 0 ? std::string(element) : cat('<', lanes, " x ", element, '>');
}

std::string Rewriter::splat(std::string_view type, std::string_view value) {
  const auto [lanes, element] = llvm::lanes_of(type);
  return lanes == 0 ? std::string(value) : cat("splat (", element, ' ', value, ')');
}

}  // namespace cp::clang
