#include "targets/cpu/debug_variables.hpp"

#include <algorithm>

#include "ir/llvm/metadata.hpp"
#include "policy/syntax/names.hpp"
#include "targets/cpu/context.hpp"

namespace cp::cpu {
namespace {

struct Variable {
  std::string global;  // Its name in the IR.
  std::string name;    // In the source, with quotes.
  std::string type;    // A node.
  // It is declared outside any function, so functions that do not use it show it too.
  bool everywhere = false;
};

class Describer {
 public:
  Describer(llvm::Module& module, const std::vector<llvm::Global>& shared)
      : module_(module), metadata_(module) {
    // A module has records, or else the calls that stood for them up to LLVM 18, but never both.
    has_records_ = std::ranges::any_of(module.functions, [](const llvm::Function& function) {
      return any_instruction(function, [](const llvm::Instruction& each) { return each.opcode[0] == '#'; });
    });
    if (!has_records_) module.declare("declare void @llvm.dbg.declare(metadata, metadata, metadata)");
    for (const llvm::Global& global : shared) add_variable(global, true);
    for (const llvm::Global& global : module.globals) {
      // Outside the file that defines a variable, gdb would find the host code's stand-in of that name first.
      const bool crosses_files = metadata_.units().size() > 1 && !global.name.starts_with("@_ZL") &&
                                 !global.name.starts_with("@_ZZ") && is_variable(global);
      if (global.value.empty() || crosses_files) add_variable(global, false);
    }
    Strings axes;
    for (size_t axis = 0; axis < 3; ++axis)
      axes.push_back(member_of(cat("xyz"[axis]), basic_type("unsigned int", 32, "unsigned"), 32 * axis));
    index_type_ = metadata_.add(struct_type(axes, 96));
  }

  void describe(llvm::Function& function) {
    std::set<std::string, std::less<>> used;
    own_names_.clear();
    for_each_instruction(function, [&](const llvm::Instruction& each) {
      if (each.is_debug_record()) {
        llvm::for_each_name(each.text, "!", [&](std::string_view node) {
          own_names_.insert(metadata_.field(std::string(node), "name"));
        });
      }
      llvm::for_each_name(each.text, "@", [&](std::string_view name) { used.emplace(name); });
    });
    std::string lines;
    for (size_t i = 0; i < variables_.size(); ++i) {
      const auto& [global, name, type, everywhere] = variables_[i];
      if (!everywhere && !used.contains(global)) continue;
      const std::string cell = cat("%cp.shown.", i);
      lines += keep(cell, global) + declare(function, cell, 0, name, type);
    }
    lines += keep("%cp.shown", "%cp.state");
    for (const auto& [name, index] : {std::pair{"threadIdx", thread_id}, std::pair{"blockIdx", block_id},
                                      std::pair{"blockDim", block_size}, std::pair{"gridDim", grid_size}})
      lines += declare(function, "%cp.shown", index.offset, llvm::in_quotes(name), index_type_);
    insert_lines(function.blocks[0], 0, lines);
  }

 private:
  static std::string keep(const std::string& cell, const std::string& address) {
    return cat(cell, " = alloca ptr\nstore ptr ", address, ", ptr ", cell, '\n');
  }

  // The line of IR that declares a variable at `offset` from the address in `cell`.
  std::string declare(const llvm::Function& function, const std::string& cell, size_t offset,
                      const std::string& name, const std::string& type) {
    if (own_names_.contains(name)) return {};
    const std::string& scope = function.subprogram;
    const std::string variable =
        metadata_.add(cat("!DILocalVariable(name: ", name, ", scope: ", scope, ", type: ", type, ')'));
    const std::string place = metadata_.add(cat("!DILocation(line: 0, scope: ", scope, ')'));
    const std::string way = cat("!DIExpression(DW_OP_deref, DW_OP_plus_uconst, ", offset, ')');
    if (has_records_) return cat("#dbg_declare(ptr ", cell, ", ", variable, ", ", way, ", ", place, ")\n");
    return cat("call void @llvm.dbg.declare(metadata ptr ", cell, ", metadata ", variable, ", metadata ", way,
               "), !dbg ", place, '\n');
  }

  void add_variable(llvm::Global global, bool shared) {
    const std::string variable = metadata_.field(llvm::detach(global.suffix, "!dbg"), "var");
    if (!variable.empty()) {
      const std::string scope = metadata_.node(metadata_.field(variable, "scope"));
      const bool everywhere = llvm::has_kind(scope, "DICompileUnit") || llvm::has_kind(scope, "DINamespace");
      std::string name = metadata_.field(variable, "name");
      if (!name.empty() && !name.starts_with("\"__"))
        variables_.push_back({global.name, std::move(name), metadata_.field(variable, "type"), everywhere});
    } else if (shared && global.value.empty()) {
      // Clang describes no `extern` variable, so the IR's name and type have to do.
      const std::string name = policy::display_name(llvm::symbol_of(global.name));
      variables_.push_back(
          {global.name, llvm::in_quotes(name.substr(name.rfind(':') + 1)), type_for(global.type)});
    }
  }

  static std::string basic_type(std::string_view name, uint64_t bits, std::string_view encoding) {
    return cat("!DIBasicType(name: \"", name, "\", size: ", bits, ", encoding: DW_ATE_", encoding, ')');
  }

  static std::string array_type(const std::string& element, uint64_t count) {
    return cat("!DICompositeType(tag: DW_TAG_array_type, baseType: ", element,
               ", elements: !{!DISubrange(count: ", count == 0 ? "-1" : cat(count), ")})");
  }

  static std::string member_of(const std::string& name, const std::string& type, uint64_t bit_offset) {
    return cat("!DIDerivedType(tag: DW_TAG_member, name: \"", name, "\", offset: ", bit_offset,
               ", baseType: ", type, ')');
  }

  static std::string struct_type(const Strings& members, uint64_t bits) {
    return cat("!DICompositeType(tag: DW_TAG_structure_type, size: ", bits, ", elements: !{", join(members),
               "})");
  }

  // The description of an IR type. Integers count as signed, and the members of a struct that the source's
  // debug information lacks are numbered.
  std::string type_for(const std::string& type) const {
    if (type.starts_with('[')) {
      return array_type(type_for(module_.member(type, 0).first),
                        parse_number(split(llvm::inside(type), ' ')[0]).value_or(0));
    }
    const uint64_t bits = 8 * module_.layout(type).size;
    std::string byte = basic_type("char", 8, "signed_char");
    if (type == "i8") return byte;
    if (type == "float" || type == "double") return basic_type(type, bits, "float");
    if (is_one_of(type, {"i16", "i32", "i64"}))
      return basic_type(bits == 16 ? "short" : bits == 32 ? "int" : "long", bits, "signed");
    if (type == "ptr") return "!DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64)";
    const std::string symbol = llvm::symbol_of(type);
    const std::string name = llvm::in_quotes(symbol.substr(symbol.find_last_of(".:") + 1));
    for (const auto& [number, node] : module_.metadata) {
      const bool names_a_type =
          llvm::has_kind(node, "DICompositeType") && llvm::field_of(node, "size") == cat(bits);
      if (names_a_type && llvm::field_of(node, "name") == name) return number;
    }
    if (!type.starts_with('%')) return array_type(byte, bits / 8);
    const auto fields = module_.fields(type);
    const bool is_vector = fields.size() <= 4 && symbol.ends_with(cat(fields.size()));  // As float2 is.
    Strings members;
    for (const auto& [member, offset] : fields) {
      const std::string label = is_vector ? cat("xyzw"[members.size()]) : cat("member", members.size());
      members.push_back(member_of(label, type_for(member), 8 * offset));
    }
    return struct_type(members, bits);
  }

  llvm::Module& module_;
  llvm::Metadata metadata_;
  bool has_records_;
  std::vector<Variable> variables_;
  std::string index_type_;
  // The names of the current function's parameters and locals, which hide other variables.
  std::set<std::string> own_names_;
};

}  // namespace

void describe_context(llvm::Module& module, const std::vector<llvm::Global>& shared) {
  Describer describer(module, shared);
  for (llvm::Function& function : module.functions) {
    if (!function.blocks.empty() && !function.subprogram.empty()) describer.describe(function);
  }
}

}  // namespace cp::cpu
