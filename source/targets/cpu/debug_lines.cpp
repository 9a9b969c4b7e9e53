#include "targets/cpu/debug_lines.hpp"

#include <algorithm>

#include "ir/llvm/metadata.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace cp::cpu {
namespace {

void drop_records(llvm::Function& function) {
  for (llvm::Block& block : function.blocks)
    std::erase_if(block.instructions, [](const llvm::Instruction& each) { return each.is_debug_record(); });
  for_each_instruction(function, [](llvm::Instruction& each) { llvm::detach(each.text, "!DIAssignID"); });
}

// A loop's node says where the loop starts and ends, which must be in the function that the loop is in now.
void drop_places_of_loops(llvm::Module& module, const llvm::Metadata& metadata) {
  for (auto& [name, node] : module.metadata) {
    if (!node.starts_with("distinct !{")) continue;
    auto parts = llvm::split_list(llvm::inside(node));
    std::erase_if(parts, [&](std::string_view part) {
      return llvm::has_kind(metadata.node(std::string(part)), "DILocation");
    });
    node = cat("distinct !{", join(parts), '}');
  }
}

// Leaves in each compile unit's list only constants, and the variables that have storage in the binary.
void list_stored_variables(llvm::Module& module, llvm::Metadata& metadata) {
  std::set<std::string, std::less<>> stored;
  for (llvm::Global& global : module.globals) {
    const std::string described = llvm::detach(global.suffix, "!dbg");
    if (described.empty() || global.value.empty()) continue;
    global.suffix += ", !dbg " + described;
    stored.insert(described);
    // The expression names an address space of the GPU.
    metadata.replace(described, llvm::with_field(metadata.node(described), "expr", "!DIExpression()"));
    // gdb takes an exported variable of a library to be the program's variable of that name, if there is one.
    const std::string variable = metadata.field(described, "var");
    metadata.replace(variable, llvm::with_field(metadata.node(variable), "isLocal", "true"));
  }
  for (const std::string& unit : metadata.units()) {
    const std::string list = metadata.node(metadata.field(unit, "globals"));
    auto variables = llvm::split_list(llvm::inside(list));
    std::erase_if(variables, [&](std::string_view each) {
      return !stored.contains(each) &&
             metadata.field(std::string(each), "expr").find("DW_OP_stack_value") == std::string::npos;
    });
    metadata.replace(unit, llvm::with_field(metadata.node(unit), "globals", cat("!{", join(variables), '}')));
  }
}

// A chain of inlined calls is cut here. Only damaged IR, in which it has no end, comes near.
constexpr int deepest_inlining = 2000;

// Gives a generated function a description, and makes its code count as inlined into it.
class Wrapper {
 public:
  // `origin` describes the function whose code it holds or calls.
  Wrapper(llvm::Function& function, const std::string& origin, llvm::Metadata& metadata)
      : metadata_(metadata) {
    std::string node = cat("distinct !DISubprogram(name: ", llvm::in_quotes(llvm::symbol_of(function.name)),
                           ", type: !DISubroutineType(types: !{}), flags: DIFlagArtificial, ",
                           "spFlags: DISPFlagDefinition | DISPFlagOptimized)");
    for (const char* key : {"file", "line", "scopeLine", "unit"})
      node = llvm::with_field(node, key, metadata.field(origin, key));
    function.subprogram = metadata.add(node);
    site_ = metadata.add(cat("distinct !DILocation(line: 0, scope: ", function.subprogram, ')'));
    for_each_instruction(function, [&](llvm::Instruction& each) {
      if (!each.location.empty()) each.location = inlined(each.location, 0);
    });
  }

 private:
  std::string inlined(const std::string& location, int depth) {
    if (location.empty() || depth == deepest_inlining) return site_;
    if (const auto known = moved_.find(location); known != moved_.end()) return known->second;
    const std::string caller = inlined(metadata_.field(location, "inlinedAt"), depth + 1);
    return moved_[location] = metadata_.add(llvm::with_field(metadata_.node(location), "inlinedAt", caller));
  }

  llvm::Metadata& metadata_;
  std::string site_;
  std::map<std::string, std::string> moved_;
};

// The description of the outermost function that a location is in.
std::string outermost_function(std::string location, const llvm::Metadata& metadata) {
  for (int depth = 0; depth < deepest_inlining; ++depth) {
    if (llvm::has_kind(metadata.node(location), "DISubprogram")) return location;
    const std::string caller = metadata.field(location, "inlinedAt");
    location = caller.empty() ? metadata.field(location, "scope") : caller;
  }
  return {};
}

// Describes each function that holds described code, or may after inlining.
void describe_generated_functions(llvm::Module& module, llvm::Metadata& metadata) {
  const llvm::References references(module);
  for (bool changed = true; changed;) {
    changed = false;
    for (llvm::Function& function : module.functions) {
      std::string origin;
      const auto tells_origin = [&](const llvm::Instruction& each) {
        const llvm::Function* callee = references.function(each.callee);
        if (callee != nullptr) origin = callee->subprogram;
        if (!each.location.empty()) origin = outermost_function(each.location, metadata);
        return !origin.empty();
      };
      if (!function.subprogram.empty() || !any_instruction(function, tells_origin)) continue;
      const Wrapper wrapper(function, origin, metadata);
      changed = true;
    }
  }
}

// A call that may be inlined must have a location. One that was added gets that of the code after it.
void locate_calls(llvm::Function& function, const llvm::References& references) {
  for (llvm::Block& block : function.blocks) {
    std::string next = cat("!DILocation(line: 0, scope: ", function.subprogram, ')');
    for (auto each = block.instructions.rbegin(); each != block.instructions.rend(); ++each) {
      const llvm::Function* callee = references.function(each->callee);
      if (each->location.empty() && callee != nullptr && !callee->blocks.empty()) each->location = next;
      if (!each->location.empty()) next = each->location;
    }
  }
}

}  // namespace

void hide_own_headers(llvm::Module& module, const std::string& source) {
  if (!has_debug_information(module)) return;
  llvm::Metadata metadata(module);
  const std::string input = metadata.path(metadata.units().at(0));
  const std::string temporary = parent_folder(input) + '/';
  for (llvm::Function& function : module.functions) {
    if (function.subprogram.empty() || !metadata.path(function.subprogram).starts_with(temporary)) continue;
    function.subprogram.clear();
    drop_records(function);
    for_each_instruction(function, [](llvm::Instruction& each) { each.location.clear(); });
  }
  drop_places_of_loops(module, metadata);
  // The temporary folder's name would make equal builds differ.
  for (auto& [name, node] : module.metadata) {
    if (!llvm::has_kind(node, "DIFile")) continue;
    const std::string path = metadata.path(name);
    if (!path.starts_with(temporary)) continue;
    const std::string shown = path == input ? source : "<libcp>/" + path.substr(temporary.size());
    node = cat("!DIFile(filename: ", llvm::in_quotes(shown),
               ", directory: ", llvm::field_of(node, "directory"), ')');
  }
}

void drop_local_variables(llvm::Module& module) {
  if (has_debug_information(module)) std::ranges::for_each(module.functions, drop_records);
}

void complete_debug_information(llvm::Module& module) {
  if (!has_debug_information(module)) return;
  llvm::Metadata metadata(module);
  drop_places_of_loops(module, metadata);
  list_stored_variables(module, metadata);
  describe_generated_functions(module, metadata);
  const llvm::References references(module);
  for (llvm::Function& function : module.functions) {
    if (!function.subprogram.empty()) locate_calls(function, references);
  }
}

std::string source_place(llvm::Module& module, const llvm::Function& function,
                         const llvm::Instruction& instruction) {
  const llvm::Metadata metadata(module);
  // Code that the optimiser has merged from two places has line 0.
  const bool exact = parse_number(metadata.field(instruction.location, "line")).value_or(0) != 0;
  const std::string scope = exact ? metadata.field(instruction.location, "scope") : function.subprogram;
  if (scope.empty()) return {};
  return cat(llvm::unquoted(metadata.field(metadata.field(scope, "file"), "filename")), ':',
             metadata.field(exact ? instruction.location : scope, "line"));
}

}  // namespace cp::cpu
