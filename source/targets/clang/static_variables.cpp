#include "targets/clang/static_variables.hpp"

#include <algorithm>
#include <set>

#include "support/text.hpp"

namespace cp::clang {
namespace {

void stop_keeping(llvm::Module& module, const std::set<std::string_view>& names) {
  llvm::Global* const list = kept_list(module);
  if (!list) return;
  std::vector<std::string_view> items = llvm::split_list(llvm::inside(list->value));
  std::erase_if(items, [&](std::string_view item) {
    bool named = false;
    llvm::for_each_name(item, "@", [&](std::string_view each) { named |= names.contains(each); });
    return named;
  });
  list->type = cat('[', items.size(), " x ", module.member(list->type, 0).first, ']');
  list->value = cat('[', join(items), ']');
  if (items.empty()) module.globals.erase(module.globals.begin() + (list - module.globals.data()));
}

}  // namespace

std::string with_single_statics(std::string ir, const std::string& unit_name, std::string_view mark) {
  if (ir.find(mark) == std::string::npos) return ir;
  llvm::Module module = llvm::parse(unit_name, ir);
  llvm::Renaming renaming;
  std::set<std::string> twins;
  for (llvm::Global& global : module.globals) {
    const std::string symbol = llvm::symbol_of(global.name);
    const size_t at = symbol.find(mark);
    if (at == std::string::npos || !symbol.starts_with("_Z") || global.value.empty()) continue;
    twins.insert(renaming[global.name] = llvm::name_of('@', symbol.substr(0, at)));
    global.prefix =
        "internal addrspace(" + std::to_string(global.address_space()) + ") externally_initialized";
  }
  std::erase_if(module.globals, [&](const llvm::Global& global) { return twins.contains(global.name); });
  return llvm::renamed(print(module), renaming);
}

llvm::Global* kept_list(llvm::Module& module) {
  const auto found = std::ranges::find(module.globals, "@llvm.compiler.used", &llvm::Global::name);
  return found == module.globals.end() ? nullptr : &*found;
}

bool is_static(const llvm::Global& global) { return llvm::has_word(global.prefix, "internal"); }

bool host_may_write(const llvm::Global& global) {
  constexpr uint32_t shared_space = 3;
  return global.address_space() != shared_space &&
         (global.kind == "global" || llvm::has_word(global.prefix, "externally_initialized"));
}

std::string without_kept_constants(const std::string& text, const std::string& name) {
  llvm::Module module = llvm::parse(name, text);
  std::set<std::string_view> constants;
  for (const llvm::Global& global : module.globals) {
    if (global.kind != "constant") continue;
    if (llvm::has_word(global.prefix, "linkonce_odr") || (is_static(global) && !host_may_write(global)))
      constants.insert(global.name);
  }
  stop_keeping(module, constants);
  return print(module);
}

std::string without_host_uses(std::string ir, const std::string& unit_name) {
  constexpr std::string_view uses = "@__clang_gpu_used_external";
  if (ir.find(uses) == std::string::npos) return ir;
  llvm::Module module = llvm::parse(unit_name, ir);
  stop_keeping(module, {uses});
  std::erase_if(module.globals, [&](const llvm::Global& global) { return global.name == uses; });
  return print(module);
}

}  // namespace cp::clang
