#include "targets/spirv/source_unit.hpp"

#include <algorithm>
#include <utility>

#include "ir/llvm/flow.hpp"
#include "ir/llvm/metadata.hpp"
#include "policy/syntax/names.hpp"
#include "support/error.hpp"
#include "targets/clang/rewriter.hpp"
#include "targets/spirv/device/protocol.h"

namespace cp::spirv {
namespace {

constexpr std::string_view source_attribute = R"("cp.source")";
constexpr std::string_view bound_attribute = R"("cp.launch_bounds"=)";
constexpr std::string_view note_attribute = R"("cp.impossible"=)";

void add_attribute(llvm::Function& function, std::string_view attribute) {
  function.suffix.insert(std::min(function.suffix.find('#'), function.suffix.size()),
                         cat(' ', attribute, ' '));
}

// The value of a string attribute; empty if there is none.
std::string value_in(std::string_view attributes, std::string_view key) {
  const size_t at = attributes.find(key);
  if (at == std::string_view::npos) return {};
  attributes.remove_prefix(at + key.size());
  return llvm::unquoted(attributes.substr(0, attributes.find('"', 1) + 1));
}

// The lines that put an argument of printf into the 64 bits named `word`.
std::string widened(const llvm::Value& argument, const std::string& word) {
  const auto& [type, value] = argument;
  if (type == "float")
    return cat(word, ".bits = bitcast float ", value, " to i32\n", word, " = zext i32 ", word,
               ".bits to i64\n");
  const char* conversion = is_one_of(type, {"i64", "double"}) ? "bitcast"
                           : type.starts_with("ptr")          ? "ptrtoint"
                           : type == "i32"                    ? "zext"
                                                              : nullptr;
  return conversion ? cat(word, " = ", conversion, ' ', type, ' ', value, " to i64\n")
                    : cat(word, " = add i64 0, 0\n");
}

// Clang widens a float to double. It is passed as it was, since a device may lack double.
void lower_prints(llvm::Function& function) {
  const auto is_print = [](const llvm::Instruction& call) { return call.callee == "@printf"; };
  if (!any_instruction(function, is_print)) return;
  const llvm::Function original = function;
  const llvm::Definitions definitions(original);
  std::string arrays;
  size_t calls = 0;
  for (llvm::Block& block : function.blocks) {
    for (const llvm::Instruction& call : std::exchange(block.instructions, {})) {
      if (!is_print(call)) {
        block.instructions.push_back(call);
        continue;
      }
      const std::string array = cat("%cp.print", calls++);
      const size_t count = std::min<size_t>(call.operands.size() - 1, most_arguments);
      arrays += cat(array, " = alloca [", count + 1, " x i64], align 8\n");
      std::string lines;
      uint64_t floats = 0;
      for (size_t index = 0; index < count; ++index) {
        llvm::Value argument = call.operands[index + 1];
        const llvm::Instruction* made = definitions.find(argument.text);
        if (made && made->opcode == "fpext" && made->operands[0].type == "float") {
          argument = made->operands[0];
          floats |= uint64_t{1} << index;
        }
        const std::string word = cat(array, '.', index);
        lines += cat(widened(argument, word), word, ".at = getelementptr i64, ptr ", array, ", i64 ", index,
                     "\nstore i64 ", word, ", ptr ", word, ".at, align 8\n");
      }
      lines += cat(array, ".all = addrspacecast ptr ", array, " to ptr addrspace(4)\n", call.result,
                   call.result.empty() ? "" : " = ", "call spir_func i32 @__cp_print(ptr addrspace(4) ",
                   call.operands[0].text, ", ptr addrspace(4) ", array, ".all, i32 ", count, ", i64 ",
                   static_cast<int64_t>(floats), ')');
      insert_lines(block, block.instructions.size(), lines);
    }
  }
  insert_lines(function.blocks[0], 0, arrays);
}

// An empty statement only keeps the compiler from moving accesses across it, or from knowing a value.
void lower_empty_assembly(llvm::Instruction& call) {
  if (call.callee != "asm" || !call.text.substr(call.text.find('"')).starts_with(R"("",)")) return;
  if (call.type == "void") {
    call = llvm::Instruction("call spir_func void @_Z21__spirv_MemoryBarrierii(i32 2, i32 776)");
  } else if (call.operands.size() == 1 && call.operands[0].type == call.type) {
    call = llvm::Instruction(
        cat(call.result, " = bitcast ", call.type, ' ', call.operands[0].text, " to ", call.type));
  }
}

// Each annotation lists the function, the annotation's text, the file, the line and the arguments.
void read_launch_bounds(llvm::Module& unit) {
  const auto value_of = [&](std::string_view field) {
    const auto found = std::ranges::find(unit.globals, llvm::typed_value(field).text, &llvm::Global::name);
    return found == unit.globals.end() ? std::string_view() : std::string_view(found->value);
  };
  for (const std::string_view entry :
       llvm::split_list(llvm::inside(value_of("ptr @llvm.global.annotations")))) {
    const std::string annotation = llvm::typed_value(entry).text;
    const auto fields = llvm::split_list(llvm::inside(annotation));
    if (fields.size() != 5 || value_of(fields[1]) != R"(c"cp.launch_bounds\00")") continue;
    const auto arguments = llvm::split_list(llvm::inside(value_of(fields[4])));
    const auto most = arguments.empty() ? std::nullopt : parse_number(llvm::typed_value(arguments[0]).text);
    if (most.value_or(0) == 0) continue;
    llvm::for_each_name(fields[0], "@", [&](std::string_view name) {
      const auto kernel = std::ranges::find(unit.functions, name, &llvm::Function::name);
      if (kernel != unit.functions.end()) add_attribute(*kernel, cat(bound_attribute, '"', *most, '"'));
    });
  }
  std::erase_if(unit.globals,
                [](const llvm::Global& global) { return global.name == "@llvm.global.annotations"; });
}

// What a call does, in the source's words, if SPIR-V cannot. Empty for any other call.
std::string_view impossible_in(const llvm::Instruction& call) {
  if (is_one_of(call.callee, {"@malloc", "@free"})) return std::string_view(call.callee).substr(1);
  if (is_one_of(call.callee, {"@_Znwm", "@_Znam"})) return "new";
  if (is_one_of(call.callee, {"@_ZdlPv", "@_ZdaPv", "@_ZdlPvm", "@_ZdaPvm"})) return "delete";
  if (call.callee == "@_Z7clock64v") return "clock64";
  return call.callee == "@_Z5clockv" ? "clock" : "";
}

}  // namespace

void lower_source_unit(llvm::Module& unit) {
  read_launch_bounds(unit);
  // Every unit gets this variable, under the one name that keeps equal builds equal.
  for (llvm::Global& global : unit.globals) {
    if (global.name.starts_with("@__hip_cuid_"))
      global.prefix = "weak " + llvm::without_linkage(global.prefix);
  }
  for (llvm::Function& function : unit.functions) {
    if (llvm::has_word(function.prefix, "spir_kernel")) add_attribute(function, source_attribute);
    for_each_instruction(function, lower_empty_assembly);
  }
  unit.declare("declare spir_func void @_Z21__spirv_MemoryBarrierii(i32, i32) convergent");
  const llvm::Function* print = unit.function("@printf");
  if (!print || !print->blocks.empty()) return;
  for (llvm::Function& function : unit.functions) lower_prints(function);
  // OpenCL C has its own printf, with another type.
  std::erase_if(unit.functions, [](const llvm::Function& function) { return function.name == "@printf"; });
  unit.declare("declare spir_func i32 @__cp_print(ptr addrspace(4), ptr addrspace(4), i32, i64)");
}

bool is_from_source(const llvm::Function& kernel, const llvm::Module& module) {
  return clang::attributes_of(kernel, module).find(source_attribute) != std::string::npos;
}

std::optional<uint64_t> launch_bound(const llvm::Function& kernel, const llvm::Module& module) {
  return parse_number(value_in(clang::attributes_of(kernel, module), bound_attribute));
}

void note_impossible_calls(llvm::Module& unit, const std::function<llvm::Module()>& with_lines) {
  std::optional<llvm::Module> lined;
  std::optional<llvm::Metadata> metadata;
  for (llvm::Function& function : unit.functions) {
    // The headers' own new, delete and clock would hide the caller's line. A program's own are not inline.
    llvm::Instruction call_of_it(cat("call void ", function.name, "()"));
    if (!impossible_in(call_of_it).empty() && llvm::has_word(function.prefix, "linkonce_odr")) {
      function.blocks.clear();
      function.prefix = llvm::without_linkage(function.prefix);
      function.suffix = "";
    }
  }
  for (llvm::Function& function : unit.functions) {
    const auto is_impossible = [](const llvm::Instruction& call) { return !impossible_in(call).empty(); };
    if (!any_instruction(function, is_impossible)) continue;
    if (!lined) metadata.emplace(lined.emplace(with_lines()));
    Strings places;
    if (const llvm::Function* twin = lined->function(function.name)) {
      any_instruction(*twin, [&](const llvm::Instruction& call) {
        if (!is_impossible(call)) return false;
        places.push_back(call.location.empty()
                             ? ""
                             : cat(" at ", metadata->path(metadata->field(call.location, "scope")), ':',
                                   metadata->field(call.location, "line")));
        return false;
      });
    }
    size_t next = 0;
    for_each_instruction(function, [&](llvm::Instruction& call) {
      if (!is_impossible(call)) return;
      const std::string note = cat(impossible_in(call), next < places.size() ? places[next++] : "");
      call.text.insert(std::min(call.text.find(", !"), call.text.size()),
                       cat(' ', note_attribute, llvm::in_quotes(note)));
    });
  }
}

bool has_impossible_calls(std::string_view ir) { return ir.find(note_attribute) != std::string_view::npos; }

void refuse_impossible_calls(const llvm::Module& module) {
  for (const llvm::Function& function : module.functions) {
    any_instruction(function, [&](const llvm::Instruction& call) {
      // Another unit may have defined the function.
      if (impossible_in(call).empty() || !module.function(call.callee)->blocks.empty()) return false;
      std::string note(impossible_in(call));
      llvm::for_each_name(call.text, "#", [&](std::string_view name) {
        const auto group = module.attributes.find(name);
        if (group != module.attributes.end() && has_impossible_calls(group->second))
          note = value_in(group->second, note_attribute);
      });
      fail(CP_RESULT_ERROR_UNSUPPORTED, "'", policy::display_name(llvm::symbol_of(function.name)),
           "' cannot be built for SPIR-V, which has no ", note.starts_with("clock") ? "clock" : "heap",
           ": it uses ", note);
    });
  }
}

}  // namespace cp::spirv
