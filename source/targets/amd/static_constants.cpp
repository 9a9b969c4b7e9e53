#include "targets/amd/static_constants.hpp"

#include <algorithm>
#include <set>

#include "support/text.hpp"

namespace cp::amd {
namespace {

// Clang lists each annotated variable in this global.
constexpr std::string_view annotations = "@llvm.global.annotations";

std::string constant_as(std::string_view attributes) {
  return cat("#undef __constant__\n#define __constant__ __attribute__((", attributes, "))\n");
}

// Removes the annotations, and returns the annotated variables whose value the optimiser was free to use.
std::set<std::string> take_folded(llvm::Module& module) {
  const auto list = std::ranges::find(module.globals, annotations, &llvm::Global::name);
  std::set<std::string> annotated;
  if (list != module.globals.end()) {
    llvm::for_each_name(list->value, "@", [&](std::string_view name) { annotated.emplace(name); });
    module.globals.erase(list);
  }
  std::set<std::string> folded;
  for (const llvm::Global& global : module.globals) {
    if (annotated.contains(global.name) && global.kind == "constant" &&
        llvm::has_word(global.prefix, "internal"))
      folded.insert(global.name);
  }
  return folded;
}

}  // namespace

llvm::Module with_writable_constants(const Translate& translate, const std::string& name) {
  llvm::Module optimised = llvm::parse(name, translate(constant_as(R"(constant, annotate(""))"), true));
  const std::set<std::string> folded = take_folded(optimised);
  if (folded.empty()) return optimised;

  std::set<std::string> writable;
  for (const llvm::Global& global : llvm::parse(name, translate(constant_as("device"), false)).globals) {
    if (folded.contains(global.name) && global.kind == "global") writable.insert(global.name);
  }
  if (writable.empty()) return optimised;

  // This is optimised later, once it is linked.
  llvm::Module plain = llvm::parse(name, translate("", false));
  for (llvm::Global& global : plain.globals) {
    if (writable.contains(global.name)) global.prefix += " externally_initialized";
  }
  return plain;
}

}  // namespace cp::amd
