#include "policy/spirv/lower.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "policy/marker.hpp"
#include "policy/spirv/emitter.hpp"
#include "policy/spirv/pointers.hpp"

namespace cp::policy::spirv {
namespace {

bool is_marker(const Index& index, const Function& function) {
  const std::optional<Linkage> linkage = index.linkage(function.definition.result);
  return function.body.empty() && linkage && marker_of(linkage->symbol);
}

class Editor : public Target {
 public:
  Editor(const Module& input, Module& output, const Compiler& compiler)
      : index_(input),
        traced_(trace_pointers(index_)),
        output_(output),
        compiler_(compiler),
        emitter_(index_, output, compiler.mechanism) {
    size_t line = input.globals.size() + 1;
    for (const Function& function : input.functions) {
      first_lines_.push_back(line + 1 + function.parameters.size());
      line = first_lines_.back() + function.body.size() + 1 + function.after.size();
    }
  }

  const flow::Program& program() const { return traced_.program; }
  std::string_view name() const override { return compiler_.target; }
  Policy supported() const override { return supported_policies(compiler_.mechanism); }

  std::string why_unsupported(cp_access_flags_t flags) const override {
    if (compiler_.mechanism == Mechanism::none) return compiler_.why_none;
    return flags & CP_ACCESS_KEEP_SHARE ? std::string(no_shares) : "its caches have no \"evict last\"";
  }

  // The line in what `spirv-dis --no-header` prints.
  std::string location(uint32_t function, const flow::Access& access) const override {
    return cat(output_.name, ':', first_lines_[traced_.functions[function]] + access.site);
  }

  std::string text(uint32_t function, const flow::Access& access) const override {
    const Instruction& instruction = original(function).body[access.site];
    if (!access.requested) return to_string(index_, instruction);
    const spv::Op op = access.kind == CP_ACCESS_KIND_LOAD ? spv::OpLoad : spv::OpStore;
    const std::span<const Id> arguments = instruction.from(1);
    return to_string(index_, {op, 0, op == spv::OpLoad ? instruction.result : 0,
                              Words(arguments.begin(), arguments.end())});
  }

  Rewrite rewrite(uint32_t function, const flow::Access& access, cp_access_flags_t flags) const override {
    if (compiler_.mechanism == Mechanism::none)
      return {.outcome = CP_OUTCOME_UNSUPPORTED, .reason = compiler_.why_none};
    std::string obstacle = emitter_.obstacle(*access_of(index_, original(function).body[access.site]));
    if (!obstacle.empty())
      return {CP_OUTCOME_UNSUPPORTED, 0, "", std::move(obstacle), CP_RESULT_ERROR_POLICY_REFUSED};
    const bool load = access.kind == CP_ACCESS_KIND_LOAD;
    Rewrite rewrite{.applied = flags & (load ? supported().load : supported().store)};
    if (rewrite.applied != flags) {
      rewrite.outcome = CP_OUTCOME_APPROXIMATED;
      rewrite.reason = why_unsupported(flags);
      if (!rewrite.applied) rewrite.applied = CP_ACCESS_CACHED;
    }
    rewrite.after =
        cat(load ? "load.ugm." : "store.ugm.", control_for(access.kind, rewrite.applied).isa,
            compiler_.mechanism == Mechanism::builtins ? " (LSC builtin)" : " (SPV_INTEL_cache_controls)");
    return rewrite;
  }

  void write(const std::vector<Body>& bodies) {
    Words ids;
    for (const Body& body : bodies)
      ids.push_back(body.clone ? output_.new_id() : original(body.function).definition.result);
    for (size_t i = 0; i < bodies.size(); ++i) {
      Function function = edited(bodies[i], ids);
      if (bodies[i].clone) {
        add_clone(std::move(function), ids[i], bodies[i].symbol);
      } else {
        output_.functions[traced_.functions[bodies[i].function]] = std::move(function);
        if (!bodies[i].redirects.empty()) unname_twin(bodies[i].function);
      }
      if (stands_for_intrinsic(bodies[i].function)) unname(ids[i]);
    }
    remove_markers();
    std::ranges::stable_partition(output_.functions, [](const Function& each) { return each.body.empty(); });
  }

 private:
  using Renaming = std::unordered_map<Id, Id>;

  const Function& original(uint32_t function) const {
    return index_.module().functions[traced_.functions[function]];
  }

  Function edited(const Body& body, const Words& ids) {
    const flow::Function& traced = traced_.program.functions[body.function];
    std::map<uint32_t, Policy> policies;
    for (const Body::Edit& edit : body.edits) {
      const flow::Access& access = traced.accesses[edit.access];
      Policy& policy = policies[access.site];
      (access.kind == CP_ACCESS_KIND_LOAD ? policy.load : policy.store) =
          edit.flags ? rewrite(body.function, access, edit.flags).applied : 0;
    }
    Function function = original(body.function);
    for (const Body::Redirect& redirect : body.redirects)
      function.body[traced.calls[redirect.call].site].operands[0] = ids[redirect.body];
    Emitter::Code code;
    for (uint32_t site = 0; site < function.body.size(); ++site) {
      const Instruction& instruction = function.body[site];
      if (const auto policy = policies.find(site); policy != policies.end()) {
        emitter_.emit(*access_of(index_, instruction), instruction.result, policy->second, code);
      } else {
        code.push_back(instruction);
      }
    }
    function.body = std::move(code);
    return function;
  }

  void remove_markers() {
    std::set<Id> removed;
    std::erase_if(output_.functions, [&](const Function& function) {
      if (!is_marker(index_, function)) return false;
      removed.insert(function.definition.result);
      for (const Instruction& parameter : function.parameters) removed.insert(parameter.result);
      return true;
    });
    std::erase_if(output_.globals, [&](const Instruction& each) {
      return (each.op == spv::OpDecorate || each.op == spv::OpName) && removed.contains(each.at(0));
    });
  }

  // llvm-spirv writes a kernel as a wrapper around a function of the same name. Its readers, in drivers too,
  // take that function for the kernel, whatever the wrapper now calls.
  void unname_twin(uint32_t kernel) {
    const std::vector<flow::Function>& functions = traced_.program.functions;
    for (uint32_t other = 0; other < functions.size() && functions[kernel].kernel; ++other) {
      if (functions[other].kernel || functions[other].symbol != functions[kernel].symbol) continue;
      unname(original(other).definition.result);
    }
  }

  // llvm-spirv writes a memset of a variable value as a function "spirv.llvm_memset...". Newer readers turn a
  // call to that name back into the memset, whatever the function's body now is.
  bool stands_for_intrinsic(uint32_t function) const {
    return traced_.program.functions[function].symbol.starts_with("spirv.llvm_");
  }

  void unname(Id function) {
    std::erase_if(output_.globals, [&](const Instruction& each) {
      const bool linkage = each.op == spv::OpDecorate && each.at(1) == spv::DecorationLinkageAttributes;
      return (linkage || each.op == spv::OpName) && each.at(0) == function;
    });
  }

  // New ids go to what the original defines. What the emitter added is this clone's already.
  void add_clone(Function function, Id id, const std::string& symbol) {
    const Id original = function.definition.result;
    Renaming renaming;
    for (auto* part : {&function.parameters, &function.body}) {
      for (Instruction& instruction : *part) {
        if (!index_.find(instruction.result)) continue;
        const Id old = std::exchange(instruction.result, output_.new_id());
        renaming[old] = instruction.result;
        copy_annotations(old, instruction.result, index_.name(old));
      }
    }
    for (Instruction& instruction : function.body) {
      const std::string kinds = operand_kinds(index_, instruction);
      for (size_t i = 0; i < kinds.size(); ++i)
        if (const auto renamed = renaming.find(instruction.operands[i]);
            kinds[i] == 'i' && renamed != renaming.end())
          instruction.operands[i] = renamed->second;
    }
    function.definition.result = id;
    function.after.clear();
    copy_annotations(original, id, symbol);
    copy_entry_point(original, id, symbol);
    output_.functions.push_back(std::move(function));
  }

  // A clone has no linkage: only this module calls it.
  void copy_annotations(Id from, Id to, const std::string& name) {
    if (!name.empty()) output_.add({spv::OpName, 0, 0, with_string({to}, name)});
    for (const Instruction* decoration : index_.decorations(from))
      if (decoration->at(1) != spv::DecorationLinkageAttributes) add_for(*decoration, to);
  }

  void copy_entry_point(Id from, Id to, const std::string& symbol) {
    const auto kernel = std::ranges::find(index_.kernels(), from, &EntryPoint::function);
    if (kernel == index_.kernels().end()) return;
    const std::span<const Id> interface = kernel->instruction->from(3 + kernel->symbol.size() / 4);
    output_.add(
        {spv::OpEntryPoint, 0, 0,
         with_string({spv::ExecutionModelKernel, to}, symbol, Words(interface.begin(), interface.end()))});
    for (const Instruction& global : index_.module().globals)
      if ((global.op == spv::OpExecutionMode || global.op == spv::OpExecutionModeId) && global.at(0) == from)
        add_for(global, to);
  }

  void add_for(Instruction instruction, Id target) {
    instruction.operands[0] = target;
    output_.add(std::move(instruction));
  }

  const Index index_;
  const Traced traced_;
  Module& output_;
  const Compiler& compiler_;
  Emitter emitter_;
  std::vector<size_t> first_lines_;
};

}  // namespace

bool lower(Module& module, const std::vector<Rule>& rules, const Compiler& compiler, Report& report) {
  Module output = module;
  Editor editor(module, output, compiler);
  const std::vector<Body> bodies = plan(editor.program(), rules, editor, report);
  if (bodies.empty()) return false;
  editor.write(bodies);
  module = std::move(output);
  return true;
}

std::vector<Operand> survey(const Module& module) {
  return policy::survey(trace_pointers(Index(module)).program);
}

}  // namespace cp::policy::spirv
