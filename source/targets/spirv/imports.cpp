#include "targets/spirv/imports.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "ir/spirv/grammar.hpp"
#include "policy/syntax/names.hpp"
#include "targets/spirv/interface.hpp"

namespace cp::spirv {
namespace {

using Code = std::vector<Instruction>;

// From this version on, an entry point lists every global variable that it reaches.
constexpr uint32_t lists_all_variables = 0x10400;

// Visits the operands that can be values.
void for_each_id(Instruction& instruction, const std::function<void(Id&)>& visit) {
  // The grammar does not tell these two's ids from their literals. Only a switch's selector is a value.
  if (instruction.op == spv::OpSwitch) return visit(instruction.operands.at(0));
  if (instruction.op == spv::OpLoopMerge) return;
  const Grammar* grammar = core_grammar(instruction.op);
  std::string kinds(grammar ? grammar->operands : "i");
  if (instruction.op == spv::OpSpecConstantOp) kinds = "ni";
  if (instruction.op == spv::OpExtInst) {
    const Grammar* extended = opencl_grammar(instruction.at(1));
    kinds = cat("nn", extended ? extended->operands : "i");
  }
  for (size_t i = 0; i < instruction.operands.size() && !kinds.empty(); ++i) {
    const char kind = kinds[std::min(i, kinds.size() - 1)];
    if (kind == 's') return;
    if (kind == 'i') visit(instruction.operands[i]);
  }
}

const Words& signature_of(const Module& module, const Function& function) {
  const auto type = std::ranges::find(module.globals, function.definition.at(1), &Instruction::result);
  if (type == module.globals.end() || type->op != spv::OpTypeFunction)
    module.refuse("the SPIR-V is damaged: function ", function.definition.result, " has no function type");
  return type->operands;
}

Id append(Module& module, Code& code, spv::Op op, Id type, Words operands) {
  return code.emplace_back(Instruction{op, type, module.new_id(), std::move(operands)}).result;
}

bool annotates(const Instruction& instruction) {
  return instruction.op == spv::OpName || instruction.op == spv::OpDecorate ||
         instruction.op == spv::OpDecorateId || instruction.op == spv::OpDecorateString;
}

// Removes the definitions, with their names and decorations.
void erase(Module& module, const std::set<Id>& ids) {
  for (Instruction& group : module.globals) {
    if (group.op != spv::OpGroupDecorate) continue;
    std::erase_if(group.operands, [&](Id id) { return ids.contains(id); });
  }
  std::erase_if(module.globals, [&](const Instruction& instruction) {
    return ids.contains(annotates(instruction) ? instruction.at(0) : instruction.result);
  });
}

// Replaces global variables by values that each function computes when it starts.
class Replacer {
 public:
  // Appends the code that computes a variable's replacement, which has its type.
  using Compute = std::function<Id(Id variable, Id type, Code& code)>;

  // Takes the constant expressions that are built on the variables out of the module.
  Replacer(Module& module, const std::set<Id>& variables) : module_(module) {
    std::set<Id> expressions;
    for (Instruction& instruction : module.globals) {
      if (!instruction.type) continue;
      bool depends = false;
      for_each_id(instruction, [&](Id id) { depends |= replaced_.contains(id); });
      if (!variables.contains(instruction.result)) {
        if (!depends) continue;
        if (instruction.op != spv::OpSpecConstantOp) {
          fail(CP_RESULT_ERROR_UNSUPPORTED, module.name,
               ": an initialiser or debug information holds the address of a host, managed or imported "
               "variable, which is not known until the program is loaded");
        }
        expressions.insert(instruction.result);
      }
      replaced_.insert(instruction.result);
      definitions_.push_back(instruction);
    }
    erase(module, expressions);
  }

  bool is_needed_in(Function& function) const { return !needed_in(function).empty(); }

  void replace_in(Function& function, const Compute& compute) {
    const std::set<Id> needed = needed_in(function);
    if (needed.empty()) return;
    std::map<Id, Id> values;
    const auto substitute = [&](Id& id) {
      if (const auto found = values.find(id); found != values.end()) id = found->second;
    };
    Code code;
    for (Instruction definition : definitions_) {
      if (!needed.contains(definition.result)) continue;
      if (definition.op == spv::OpVariable) {
        values[definition.result] = compute(definition.result, definition.type, code);
        continue;
      }
      for_each_id(definition, substitute);
      values[definition.result] =
          append(module_, code, static_cast<spv::Op>(definition.at(0)), definition.type,
                 {definition.operands.begin() + 1, definition.operands.end()});
    }
    for (Instruction& instruction : function.body) for_each_id(instruction, substitute);
    // A function's own variables must come first.
    const auto last =
        std::ranges::find(function.body.rbegin(), function.body.rend(), spv::OpVariable, &Instruction::op);
    function.body.insert(last == function.body.rend() ? function.body.begin() + 1 : last.base(), code.begin(),
                         code.end());
  }

 private:
  std::set<Id> needed_in(Function& function) const {
    std::set<Id> needed;
    const auto note = [&](Id id) {
      if (replaced_.contains(id)) needed.insert(id);
    };
    for (Instruction& instruction : function.body) for_each_id(instruction, note);
    for (size_t i = definitions_.size(); i-- > 0;) {
      if (Instruction definition = definitions_[i];
          needed.contains(definition.result) && definition.op != spv::OpVariable)
        for_each_id(definition, note);
    }
    return needed;
  }

  Module& module_;
  std::set<Id> replaced_;
  Code definitions_;  // In the module's order, so that each follows what it uses.
};

bool calls_any(const Instruction& instruction, const std::set<Id>& functions) {
  return instruction.op == spv::OpFunctionCall && functions.contains(instruction.at(0));
}

std::set<Id> with_callers(const Module& module, std::set<Id> functions) {
  std::map<Id, std::set<Id>> callers;
  for (const Function& function : module.functions) {
    for (const Instruction& call : function.body) {
      if (call.op == spv::OpFunctionCall) callers[call.at(0)].insert(function.definition.result);
    }
  }
  Words reached(functions.begin(), functions.end());
  for (size_t next = 0; next < reached.size(); ++next) {
    for (const Id caller : callers[reached[next]]) {
      if (functions.insert(caller).second) reached.push_back(caller);
    }
  }
  return functions;
}

Id integer_type(Module& module, uint32_t bits, spv::Capability capability) {
  module.intern(spv::OpCapability, 0, {capability});
  return module.intern(spv::OpTypeInt, 0, {bits, 0});
}

// Turns an external variable into the slot for its address. It keeps its id, which entry points list.
void make_slot(Module& module, Id id, const std::string& symbol, Id word, Id word_pointer) {
  erase(module, {id});
  const Id zero = module.intern(spv::OpConstantNull, word, {});
  const std::string name = "cp_slot_" + symbol;
  module.add({spv::OpVariable, word_pointer, id, {spv::StorageClassCrossWorkgroup, zero}});
  module.add({spv::OpName, 0, 0, with_string({id}, name)});
  module.add({spv::OpDecorate, 0, 0, {id, spv::DecorationAlignment, sizeof(uint64_t)}});
  module.add({spv::OpDecorate, 0, 0,
              with_string({id, spv::DecorationLinkageAttributes}, name, {spv::LinkageTypeExport})});
}

}  // namespace

void remove_variables(Module& module, const std::set<Id>& variables) {
  for (Instruction& entry : module.globals) {
    if (entry.op != spv::OpEntryPoint) continue;
    Words kept(entry.operands.begin(),
               entry.operands.begin() + 3 + static_cast<ptrdiff_t>(entry.string_at(2).size() / 4));
    std::ranges::copy_if(entry.from(kept.size()), std::back_inserter(kept),
                         [&](Id id) { return !variables.contains(id); });
    entry.operands = std::move(kept);
  }
  erase(module, variables);
}

std::set<Id> pass_dynamic_shared(Module& module, const std::set<Id>& variables) {
  if (variables.empty()) return {};
  Replacer replacer(module, variables);
  std::set<Id> users;
  for (Function& function : module.functions) {
    if (replacer.is_needed_in(function)) users.insert(function.definition.result);
  }
  users = with_callers(module, std::move(users));
  // A driver aligns a local argument for the type that it points to.
  const Id wide = module.intern(spv::OpTypeVector, 0, {module.intern(spv::OpTypeInt, 0, {32, 0}), 4});
  const Id pointer = module.intern(spv::OpTypePointer, 0, {spv::StorageClassWorkgroup, wide});
  for (Function& function : module.functions) {
    if (!users.contains(function.definition.result)) continue;
    Words signature = signature_of(module, function);
    signature.push_back(pointer);
    function.definition.operands[1] = module.intern(spv::OpTypeFunction, 0, signature);
    const Id shared = append(module, function.parameters, spv::OpFunctionParameter, pointer, {});
    for (Instruction& call : function.body) {
      if (calls_any(call, users)) call.operands.push_back(shared);
    }
    replacer.replace_in(function, [&](Id /*variable*/, Id type, Code& code) {
      return type == pointer ? shared : append(module, code, spv::OpBitcast, type, {shared});
    });
  }
  remove_variables(module, variables);
  return users;
}

void add_binding(Module& module, const std::vector<build::VariableInfo>& variables,
                 const std::vector<Id>& ids) {
  const Id word = integer_type(module, 64, spv::CapabilityInt64);
  const Id word_pointer = module.intern(spv::OpTypePointer, 0, {spv::StorageClassCrossWorkgroup, word});
  const auto load = [&](Code& code, Id pointer) {
    return append(module, code, spv::OpLoad, word, {pointer, spv::MemoryAccessAlignedMask, 8});
  };
  const auto store = [&](Code& code, Id pointer, Id value) {
    code.push_back({spv::OpStore, 0, 0, {pointer, value, spv::MemoryAccessAlignedMask, 8}});
  };

  std::set<Id> external;
  for (size_t i = 0; i < ids.size(); ++i) {
    if (variables[i].external) external.insert(ids[i]);
  }
  Replacer replacer(module, external);
  for (Function& function : module.functions) {
    replacer.replace_in(function, [&](Id slot, Id type, Code& code) {
      return append(module, code, spv::OpConvertUToPtr, type, {load(code, slot)});
    });
  }

  const Id nothing = module.intern(spv::OpTypeVoid, 0, {});
  const Id signature = module.intern(spv::OpTypeFunction, 0, {nothing, word_pointer});
  Function kernel{{spv::OpFunction, nothing, module.new_id(), {spv::FunctionControlMaskNone, signature}}};
  const Id table = append(module, kernel.parameters, spv::OpFunctionParameter, word_pointer, {});
  append(module, kernel.body, spv::OpLabel, 0, {});
  for (uint32_t i = 0; i < ids.size(); ++i) {
    const Id place = module.intern(spv::OpConstant, word, {i, 0});
    const Id entry = append(module, kernel.body, spv::OpInBoundsPtrAccessChain, word_pointer, {table, place});
    if (variables[i].external) {
      make_slot(module, ids[i], variables[i].symbol, word, word_pointer);
      store(kernel.body, ids[i], load(kernel.body, entry));
    } else {
      store(kernel.body, entry, append(module, kernel.body, spv::OpConvertPtrToU, word, {ids[i]}));
    }
  }
  kernel.body.push_back({spv::OpReturn});
  module.add({spv::OpEntryPoint, 0, 0,
              with_string({spv::ExecutionModelKernel, kernel.definition.result}, bind_kernel,
                          module.version >= lists_all_variables ? ids : Words{})});
  module.functions.push_back(std::move(kernel));
}

}  // namespace cp::spirv
