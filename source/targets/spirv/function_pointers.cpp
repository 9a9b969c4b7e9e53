#include "targets/spirv/function_pointers.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace cp::spirv {
namespace {

constexpr uint64_t entry_bytes = 8;

// The metadata of a virtual call. Its node has the form of a vtable's own !type: a byte offset and a class.
constexpr std::string_view entry_note = "!cp.entry";

bool is_type_test(std::string_view name) {
  return is_one_of(name, {"@llvm.type.test", "@llvm.public.type.test"});
}

bool is_indirect(const llvm::Instruction& instruction) { return instruction.is_call("%"); }

// Before it is optimised, a virtual call is: a test of the vtable's class, a step to the entry, a load, a
// call.
void note_virtual_calls(llvm::Function& function, llvm::Module& module) {
  std::map<std::string, std::string> classes;  // By vtable.
  std::map<std::string, std::string> entries;  // By the address of an entry, and by what was loaded from it.
  for_each_instruction(function, [&](llvm::Instruction& instruction) {
    const std::string first = instruction.operands.empty() ? "" : instruction.operands[0].text;
    if (is_type_test(instruction.callee)) {
      const std::string_view argument = instruction.arguments().at(1);
      classes[first] = trim(argument.substr(argument.find('!')));
      // The test itself is not valid IR, because the vtable is in the global address space.
      instruction = llvm::Instruction(cat(instruction.result, " = or i1 true, true"), instruction.line);
    } else if (instruction.opcode == "getelementptr" && classes.contains(first)) {
      if (const auto index = parse_number(instruction.operands.back().text))
        entries[instruction.result] = cat("!{i64 ", *index * entry_bytes, ", ", classes[first], '}');
    } else if (instruction.opcode == "load" && entries.contains(first)) {
      entries[instruction.result] = entries[first];
    } else if (entries.contains(instruction.callee)) {
      instruction.text += cat(", ", entry_note, ' ', module.add_metadata(entries[instruction.callee]));
    }
  });
}

class Replacer {
 public:
  explicit Replacer(llvm::Module& module)
      : module_(module), metadata_(module.metadata.begin(), module.metadata.end()) {
    for (const llvm::Function& function : module.functions) {
      if (!llvm::has_word(function.prefix, "spir_kernel")) functions_[function.name] = &function;
    }
    for (const llvm::Global& global : module.globals) {
      if (global.kind == "alias" && functions_.contains(first_name_in(global.value)))
        functions_[global.name] = functions_[first_name_in(global.value)];
    }
  }

  void run() {
    for (llvm::Global& global : module_.globals) {
      if (global.kind == "alias" || global.name.starts_with("@llvm.")) continue;
      read_vtable(global);
      global.value = with_numbers(global.value);
    }
    for (llvm::Function& function : module_.functions) {
      for_each_instruction(function, [&](llvm::Instruction& instruction) {
        const std::string text = with_numbers(instruction.text);
        if (text == instruction.text) return;
        instruction.text = text;
        instruction = llvm::Instruction(instruction.str(), instruction.line);
      });
    }
    for (llvm::Function& function : module_.functions) replace_calls(function);
  }

 private:
  using Callees = std::set<std::string>;

  static std::string first_name_in(std::string_view text) {
    std::string first;
    llvm::for_each_name(text, "@", [&](std::string_view name) {
      if (first.empty()) first = name;
    });
    return first;
  }

  // The offsets and classes of the nodes that `text` attaches as `kind`.
  std::vector<std::pair<uint64_t, std::string>> attached(std::string_view text, std::string_view kind) const {
    std::vector<std::pair<uint64_t, std::string>> found;
    for (std::string_view part : llvm::split_list(text)) {
      if (llvm::take_token(part) != kind) continue;
      const auto node = metadata_.find(trim(part));
      if (node == metadata_.end()) continue;
      const auto fields = llvm::split_list(llvm::inside(node->second));
      if (fields.size() == 2)
        found.emplace_back(parse_number(llvm::typed_value(fields[0]).text).value_or(0), trim(fields[1]));
    }
    return found;
  }

  // A vtable is a struct of arrays of pointers. Its !type says at which byte each class's functions start.
  void read_vtable(const llvm::Global& global) {
    const auto starts = attached(global.suffix, "!type");
    if (starts.empty() || !global.value.starts_with('{')) return;
    uint64_t offset = 0;
    for (const std::string_view part : llvm::split_list(llvm::inside(global.value))) {
      const llvm::Value array = llvm::typed_value(part);
      const uint64_t first = offset;
      offset += module_.layout(array.type).size;
      if (!array.text.starts_with('[')) continue;
      const auto entries = llvm::split_list(llvm::inside(array.text));
      for (const auto& [start, type] : starts) {
        for (uint64_t at = start; at >= first && at < offset; at += entry_bytes)
          virtuals_[{at - start, type}].insert(first_name_in(entries.at((at - first) / entry_bytes)));
      }
    }
  }

  // Numbers are even, since an odd pointer to a member function stands for a virtual one.
  uint32_t number_of(std::string_view name) {
    return numbers_.try_emplace(functions_.find(name)->second->name, 2 * numbers_.size() + 2).first->second;
  }

  // Replaces each function's name with its number, except as the callee of a direct call.
  std::string with_numbers(std::string text) {
    constexpr std::string_view cast = "addrspacecast (ptr ";
    for (size_t at = 0; (at = text.find(cat(cast, '@'), at)) != std::string::npos; ++at) {
      std::string_view rest = std::string_view(text).substr(at + cast.size());
      const std::string_view name = llvm::take_token(rest);
      if (functions_.contains(name))
        text.replace(at, cast.size() + name.size(), cat("inttoptr (i64 ", number_of(name)));
    }
    return llvm::replace_names(text, "@", [&](std::string_view name) {
      const bool is_called = text[name.data() - text.data() + name.size()] == '(';
      return is_called || !functions_.contains(name) ? std::string(name)
                                                     : cat("inttoptr (i64 ", number_of(name), " to ptr)");
    });
  }

  static bool has_type_of(const llvm::Function& function, const llvm::Instruction& call) {
    std::string_view prefix = function.prefix;
    return llvm::take_type(prefix) == call.type &&
           std::ranges::equal(function.parameters, call.operands, {}, &llvm::Function::Parameter::type,
                              &llvm::Value::type);
  }

  Callees callees_of(const llvm::Instruction& call) {
    const auto entry = attached(call.text, entry_note);
    Callees callees;
    for (const auto& [name, number] : numbers_) {
      const llvm::Function& function = *functions_.at(name);
      if (!has_type_of(function, call) || is_one_of(name, {"@__cxa_pure_virtual", "@__cxa_deleted_virtual"}))
        continue;
      // The destructor that also frees an object serves only `delete`. An abstract class's just traps.
      const auto traps = [](const llvm::Instruction& each) { return each.callee == "@llvm.trap"; };
      if (name.ends_with("D0Ev") && (entry.empty() || any_instruction(function, traps))) continue;
      const auto is_it = [&](const std::string& listed) {
        return functions_.contains(listed) && functions_.at(listed) == &function;
      };
      if (entry.empty() || std::ranges::any_of(virtuals_[entry[0]], is_it)) callees.insert(name);
    }
    return callees;
  }

  void replace_calls(llvm::Function& function) {
    for (size_t block = 0; block < function.blocks.size(); ++block) {
      for (size_t at = 0; at < function.blocks[block].instructions.size(); ++at) {
        const llvm::Instruction& instruction = function.blocks[block].instructions[at];
        if (!is_indirect(instruction)) continue;
        if (const Callees callees = callees_of(instruction); !callees.empty())
          replace_call(function, block, at, callees);
      }
    }
  }

  // Ends the block with a switch. A block for each callee follows, and then one with what came after the
  // call.
  void replace_call(llvm::Function& function, size_t block, size_t at, const Callees& callees) {
    const llvm::Instruction call = function.blocks[block].instructions[at];
    const std::string stem = cat("%cp.call", calls_++);
    function.split_block(block, at, stem + ".end");
    std::vector<llvm::Block> branches;
    Strings cases;
    Strings results;
    for (const std::string& callee : callees) {
      const std::string label = cat(stem, '.', numbers_.at(callee));
      llvm::Block& branch = branches.emplace_back(label);
      branch.instructions.emplace_back(cat(call.result.empty() ? "" : label + ".result = ", "call spir_func ",
                                           call.type, ' ', callee, '(', join(call.arguments(), ", "), ')'));
      branch.instructions.emplace_back(cat("br label ", stem, ".end"));
      if (branches.size() > 1) cases.push_back(cat("i32 ", numbers_.at(callee), ", label ", label));
      results.push_back(cat("[ ", label, ".result, ", label, " ]"));
    }

    // Only the low bits count: Intel's GPUs keep a generic pointer's address space in the high ones.
    const std::string before_type =
        call.text.substr(0, call.text.find(cat(call.type, ' ', call.callee, '(')));
    std::vector<llvm::Instruction>& head = function.blocks[block].instructions;
    head.back() = llvm::Instruction(cat(stem, " = ptrtoint ptr ", llvm::find_word(before_type, "addrspace"),
                                        ' ', call.callee, " to i32"));
    head.emplace_back(cat("switch i32 ", stem, ", label ", branches[0].label, " [ ", join(cases, " "), " ]"));

    std::vector<llvm::Instruction>& rest = function.blocks[block + 1].instructions;
    rest.erase(rest.begin());
    if (!call.result.empty())
      rest.emplace(rest.begin(), cat(call.result, " = phi ", call.type, ' ', join(results, ", ")));
    function.blocks.insert(function.blocks.begin() + static_cast<ptrdiff_t>(block) + 1, branches.begin(),
                           branches.end());
  }

  llvm::Module& module_;
  std::map<std::string, std::string, std::less<>> metadata_;
  std::map<std::string, const llvm::Function*, std::less<>> functions_;  // By name or alias. No kernels.
  std::map<std::string, uint32_t> numbers_;                              // Of those whose address is taken.
  std::map<std::pair<uint64_t, std::string>, Callees> virtuals_;  // By the entry's offset and the class.
  size_t calls_ = 0;
};

}  // namespace

std::string with_virtual_calls_noted(std::string ir, const std::string& name) {
  if (ir.find("type.test(") == std::string::npos) return ir;
  llvm::Module module = llvm::parse(name, ir);
  for (llvm::Function& function : module.functions) note_virtual_calls(function, module);
  std::erase_if(module.functions, [](const llvm::Function& function) { return is_type_test(function.name); });
  return print(module);
}

void replace_function_pointers(llvm::Module& module) { Replacer(module).run(); }

}  // namespace cp::spirv
