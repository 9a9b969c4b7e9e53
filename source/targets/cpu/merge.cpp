#include "targets/cpu/merge.hpp"

#include <algorithm>
#include <utility>

#include "ir/llvm/metadata.hpp"
#include "policy/syntax/names.hpp"
#include "support/error.hpp"
#include "targets/clang/denormals.hpp"
#include "targets/cpu/clang.hpp"

namespace cp::cpu {
namespace {

constexpr std::string_view constant_section = R"(, section "cp.constant")";

constexpr std::string_view bound_attribute = R"("nvvm.maxntid"=")";

std::optional<uint64_t> launch_bound_in(std::string_view attributes) {
  const size_t at = attributes.find(bound_attribute);
  if (at == std::string_view::npos) return {};
  attributes.remove_prefix(at + bound_attribute.size());
  return parse_number(attributes.substr(0, attributes.find('"')));
}

bool is_local(std::string_view prefix) {
  return llvm::has_word(prefix, "internal") || llvm::has_word(prefix, "private");
}

bool is_weak(std::string_view prefix) {
  return std::ranges::any_of(
      std::array{"weak", "weak_odr", "linkonce", "linkonce_odr", "common", "available_externally"},
      [&](const char* word) { return llvm::has_word(prefix, word); });
}

void rename(llvm::Module& module, const std::function<std::string(std::string_view)>& new_name) {
  const auto apply = [&](std::string& text) { text = llvm::replace_names(text, "%@!#", new_name); };
  const auto apply_to_map = [&](auto& entries) {
    for (auto [name, text] : std::exchange(entries, {})) {
      apply(text);
      entries.insert(entries.end(), {new_name(name), text});
    }
  };
  apply_to_map(module.types);
  apply_to_map(module.attributes);
  apply_to_map(module.metadata);
  for (llvm::Global& global : module.globals) {
    for (std::string* text : {&global.name, &global.type, &global.value, &global.suffix}) apply(*text);
  }
  for (llvm::Function& function : module.functions) {
    for (std::string* text : {&function.prefix, &function.name, &function.suffix, &function.subprogram})
      apply(*text);
    for (auto& parameter : function.parameters) {
      for (std::string* text : {&parameter.type, &parameter.attributes}) apply(*text);
    }
    for_each_instruction(function, [&](llvm::Instruction& instruction) {
      instruction =
          llvm::Instruction(llvm::replace_names(instruction.str(), "%@!#", new_name), instruction.line);
    });
  }
}

// Up to LLVM 19, metadata says which functions are kernels; after it, their calling convention does.
void mark_kernels(llvm::Module& unit) {
  for (const auto& [name, node] : unit.metadata) {
    const auto parts = llvm::split_list(llvm::inside(node));
    if (parts.size() < 2 || std::ranges::find(parts, "!\"kernel\"") == parts.end()) continue;
    const auto kernel =
        std::ranges::find(unit.functions, llvm::typed_value(parts[0]).text, &llvm::Function::name);
    if (kernel == unit.functions.end() || llvm::has_word(kernel->prefix, "ptx_kernel")) continue;
    kernel->prefix =
        is_weak(kernel->prefix) || is_local(kernel->prefix) ? "weak_odr ptx_kernel void" : "ptx_kernel void";
  }
}

// Up to LLVM 20, metadata holds a kernel's launch bound; after it, an attribute does.
void mark_launch_bounds(llvm::Module& unit) {
  for (const auto& [name, node] : unit.metadata) {
    const auto parts = llvm::split_list(llvm::inside(node));
    if (parts.size() != 3 || parts[1] != "!\"maxntidx\"") continue;
    const auto kernel =
        std::ranges::find(unit.functions, llvm::typed_value(parts[0]).text, &llvm::Function::name);
    if (kernel != unit.functions.end())
      kernel->suffix += cat(' ', bound_attribute, llvm::typed_value(parts[2]).text, '"');
  }
}

// Moves into constant_section the __constant__ variables that builtin/prelude.h could only annotate as such.
void mark_constants(llvm::Module& unit) {
  const auto annotations = std::ranges::find(unit.globals, "@llvm.global.annotations", &llvm::Global::name);
  if (annotations == unit.globals.end()) return;
  std::map<std::string_view, llvm::Global*> globals;
  for (llvm::Global& global : unit.globals) globals[global.name] = &global;
  llvm::Global* previous = nullptr;
  llvm::for_each_name(annotations->value, "@", [&](std::string_view name) {
    llvm::Global* global = globals[name];
    if (previous != nullptr && global != nullptr && global->value == R"(c"cp.constant\00")")
      previous->suffix += constant_section;
    previous = global;
  });
}

class Merger {
 public:
  Merger(const std::vector<llvm::Module>& units, bool keeps_long_names)
      : keeps_long_names_(keeps_long_names) {
    for (const llvm::Module& unit : units) {
      for_each_symbol(unit, [&](const auto& symbol) {
        if (!is_local(symbol.prefix)) taken_.insert(symbol.name);
      });
    }
  }

  void add(llvm::Module unit) {
    if (merged_.name.empty()) {
      merged_.name = unit.name;
      merged_.triple = unit.triple;
      std::ranges::copy_if(unit.header, std::back_inserter(merged_.header),
                           [](const std::string& line) { return line.starts_with("target "); });
    }
    mark_kernels(unit);
    mark_launch_bounds(unit);
    mark_constants(unit);
    std::erase_if(unit.metadata, [](const auto& entry) {
      return entry.first != llvm::compile_units && !parse_number(entry.first.substr(1));
    });
    std::erase_if(unit.globals, [](const llvm::Global& global) { return global.name.starts_with("@llvm."); });
    make_names_unique(unit);
    merged_.types.merge(unit.types);
    merged_.attributes.merge(unit.attributes);
    std::ranges::move(unit.metadata, std::back_inserter(merged_.metadata));
    for (llvm::Global& global : unit.globals) {
      const bool defined = !global.value.empty() || global.kind == "alias";
      resolve(merged_.globals, std::move(global), defined, unit.name);
    }
    for (llvm::Function& function : unit.functions) {
      const bool defined = !function.blocks.empty();
      resolve(merged_.functions, std::move(function), defined, unit.name);
    }
  }

  llvm::Module take() { return std::move(merged_); }

 private:
  enum class Strength { declared, weak, strong };
  struct Known {
    size_t index;
    bool function;
    Strength strength;
    std::string unit;
  };

  static void for_each_symbol(const llvm::Module& unit, const auto& visit) {
    std::ranges::for_each(unit.globals, visit);
    std::ranges::for_each(unit.functions, visit);
  }

  std::string suffixed(std::string_view name) {
    return llvm::name_of(name[0], cat(llvm::symbol_of(name), ".u", ++suffixes_));
  }

  void make_names_unique(llvm::Module& unit) {
    llvm::Renaming names;
    for_each_symbol(unit, [&](const auto& symbol) {
      // Clang makes a static kernel or variable external under a longer name.
      const std::string whole = llvm::symbol_of(symbol.name);
      const size_t mark = whole.starts_with("_Z") && !keeps_long_names_
                              ? std::min(whole.find("__intern__"), whole.find("__static__"))
                              : std::string::npos;
      if (!is_local(symbol.prefix) && mark == std::string::npos) return;
      const std::string plain = llvm::name_of('@', whole.substr(0, mark));
      names[symbol.name] = parse_number(whole) || !taken_.insert(plain).second ? suffixed(plain) : plain;
    });
    // A type keeps its name if it means the same, so that calls between units can be inlined.
    for (bool changed = true; changed;) {
      changed = false;
      for (const auto& [name, body] : unit.types) {
        const auto earlier = merged_.types.find(name);
        if (earlier == merged_.types.end() || names.contains(name) ||
            earlier->second == llvm::renamed(body, names))
          continue;
        names[name] = suffixed(name);
        changed = true;
      }
    }
    for (const auto& entry : unit.attributes) names[entry.first] = cat('#', groups_++);
    for (const auto& entry : unit.metadata) {
      if (entry.first != llvm::compile_units) names[entry.first] = cat('!', nodes_++);
    }
    rename(unit, [&](std::string_view name) {
      const auto found = names.find(name);
      return found == names.end() ? std::string(name) : found->second;
    });
  }

  template <class Symbol>
  void resolve(std::vector<Symbol>& symbols, Symbol symbol, bool defined, const std::string& unit) {
    const Strength strength = !defined                 ? Strength::declared
                              : is_weak(symbol.prefix) ? Strength::weak
                                                       : Strength::strong;
    const Known mine{symbols.size(), std::is_same_v<Symbol, llvm::Function>, strength, unit};
    const auto [found, fresh] = known_.try_emplace(symbol.name, mine);
    Known& known = found->second;
    if (fresh) {
      symbols.push_back(std::move(symbol));
    } else if (known.function != mine.function) {
      fail(CP_RESULT_ERROR_BUILD_FAILED, "'", llvm::symbol_of(symbol.name), "' is a function in one of ",
           known.unit, " and ", unit, ", and a variable in the other");
    } else if (strength == Strength::strong && known.strength == Strength::strong) {
      fail(CP_RESULT_ERROR_BUILD_FAILED, "'", policy::display_name(llvm::symbol_of(symbol.name)),
           "' is defined in both ", known.unit, " and ", unit);
    } else if (strength > known.strength) {
      symbols[known.index] = std::move(symbol);
      known = {known.index, mine.function, strength, unit};
    }
  }

  bool keeps_long_names_;
  llvm::Module merged_;
  std::map<std::string, Known> known_;
  std::set<std::string> taken_;
  size_t suffixes_ = 0;
  size_t groups_ = 0;
  size_t nodes_ = 0;
};

// Whether a global is not the user's: an object of the prelude, such as threadIdx, or a library's constant.
bool is_built_in(const llvm::Global& global) {
  if (global.kind != "constant") return false;
  const std::string name = policy::display_name(llvm::symbol_of(global.name));
  return global.type.starts_with("%struct.__cp_") || name.starts_with("std::") || name.starts_with("__");
}

void set_linkage(llvm::Global& global) {
  if (global.kind == "alias") return;
  const uint32_t space = global.address_space();
  const bool declared = global.value.empty();
  const bool literal = llvm::has_word(global.prefix, "private") || is_built_in(global);
  const std::string rest = llvm::without_linkage(global.prefix);
  const std::string described = llvm::detach(global.suffix, "!dbg");
  global.suffix =
      cat(global.suffix.find(constant_section) == std::string::npos ? "" : constant_section, ", align ",
          llvm::alignment_in(global.suffix, 16), described.empty() ? "" : ", !dbg ", described);
  if (declared) {
    global.prefix = cat("external ", rest);
  } else if (space == shared_space) {
    global.prefix = rest;
  } else if ((space == global_space || space == constant_space) && !literal) {
    global.prefix = cat(rest, " externally_initialized");
    global.kind = "global";
  } else {
    global.prefix = cat("private ", rest);
  }
}

void set_linkage(llvm::Function& function, const llvm::Module& module) {
  if (function.blocks.empty()) return;
  const std::string attributes = clang::attributes_of(function, module);
  const bool flushes = clang::flushes_denormals(function, module);
  function.prefix = cat(is_kernel(function) ? "" : "internal ", llvm::without_linkage(function.prefix));
  function.suffix =
      llvm::has_word(attributes, "noinline") ? "convergent nounwind noinline" : "convergent nounwind";
  if (flushes) function.suffix += cat(' ', clang::flush_attribute);
  if (const auto bound = launch_bound_in(attributes))
    function.suffix += cat(' ', bound_attribute, *bound, '"');
}

// Leaves no node that names a symbol, which may be gone, and states the version of any debug information.
void tidy_metadata(llvm::Module& module) {
  const auto names_a_symbol = [](const auto& entry) {
    bool found = false;
    llvm::for_each_name(entry.second, "@", [&](std::string_view) { found = true; });
    return found;
  };
  for (auto& entry : module.metadata) {
    if (llvm::has_kind(entry.second, "DITemplateValueParameter") && names_a_symbol(entry))
      entry.second = llvm::with_field(entry.second, "value", "ptr null");
  }
  std::erase_if(module.metadata, names_a_symbol);
  if (!llvm::has_debug_information(module)) return;
  const std::string format = module.add_metadata(R"(!{i32 7, !"Dwarf Version", i32 4})");
  const std::string version = module.add_metadata(R"(!{i32 2, !"Debug Info Version", i32 3})");
  module.metadata.emplace_back("!llvm.module.flags", cat("!{", format, ", ", version, '}'));
}

}  // namespace

bool is_kernel(const llvm::Function& function) {
  return !function.blocks.empty() && llvm::has_word(function.prefix, "ptx_kernel");
}

std::optional<uint64_t> launch_bound(const llvm::Function& kernel) { return launch_bound_in(kernel.suffix); }

bool is_constant(const llvm::Global& variable) {
  return variable.address_space() == constant_space || variable.suffix.starts_with(constant_section);
}

bool is_variable(const llvm::Global& global) {
  return global.address_space() != shared_space && global.kind != "alias" && !is_local(global.prefix);
}

llvm::Module merge(std::vector<llvm::Module> units, bool keeps_long_names) {
  Merger merger(units, keeps_long_names);
  for (llvm::Module& unit : units) merger.add(std::move(unit));
  llvm::Module module = merger.take();
  std::vector<std::string> roots;
  for (llvm::Global& global : module.globals) {
    set_linkage(global);
    if (is_variable(global)) roots.push_back(global.name);
  }
  for (llvm::Function& function : module.functions) {
    set_linkage(function, module);
    if (is_kernel(function)) roots.push_back(function.name);
  }
  const std::set<std::string> used = reachable(module, roots);
  std::erase_if(module.globals, [&](const llvm::Global& global) { return !used.contains(global.name); });
  std::erase_if(module.functions,
                [&](const llvm::Function& function) { return !used.contains(function.name); });
  tidy_metadata(module);
  return module;
}

}  // namespace cp::cpu
