#include "policy/llvm/lower.hpp"

#include <algorithm>

#include "policy/llvm/pointers.hpp"
#include "policy/marker.hpp"
#include "support/text.hpp"

namespace cp::policy::llvm {
namespace {

constexpr std::string_view name_prefix = "%cp.policy.";

// Without the metadata, which says nothing to a reader.
std::string brief(const Instruction& instruction) {
  const std::string text = without_marker(instruction).str();
  return text.substr(0, text.find(", !"));
}

class Editor : public Target {
 public:
  Editor(const Module& module, const Traced& traced, const Emitter& emitter)
      : module_(module), traced_(traced), emitter_(emitter) {}

  std::string_view name() const override { return emitter_.name(); }
  Policy supported() const override { return emitter_.supported(); }
  std::string why_unsupported(cp_access_flags_t flags) const override {
    return emitter_.why_unsupported(flags);
  }

  std::string location(uint32_t /*function*/, const flow::Access& access) const override {
    return cat(module_.name, ':', traced_.sites[access.site]->line);
  }

  std::string text(uint32_t /*function*/, const flow::Access& access) const override {
    return brief(*traced_.sites[access.site]);
  }

  Rewrite rewrite(uint32_t /*function*/, const flow::Access& access, cp_access_flags_t flags) const override {
    return emitter_.rewrite(module_, *access_of(*traced_.sites[access.site]), access.kind, flags);
  }

  Function write(const Body& body, const std::vector<Body>& bodies) const {
    const flow::Function& traced = traced_.program.functions[body.function];
    std::map<const Instruction*, Policy> policies;
    for (const Body::Edit& edit : body.edits) {
      const flow::Access& access = traced.accesses[edit.access];
      Policy& policy = policies[traced_.sites[access.site]];
      (access.kind == CP_ACCESS_KIND_LOAD ? policy.load : policy.store) =
          edit.flags ? rewrite(body.function, access, edit.flags).applied : 0;
    }
    std::map<const Instruction*, std::string> callees;
    for (const Body::Redirect& redirect : body.redirects) {
      callees[traced_.sites[traced.calls[redirect.call].site]] = name_of('@', bodies[redirect.body].symbol);
    }

    const Function& original = module_.functions[traced_.functions[body.function]];
    Function function{original.prefix, body.clone ? name_of('@', body.symbol) : original.name,
                      original.parameters,
                      body.clone ? without_words(original.suffix, {"comdat"}) : original.suffix};
    if (!body.clone) function.subprogram = original.subprogram;
    size_t names = first_free_name(original);
    std::string allocations;
    Renaming last_blocks;
    for (const Block& block : original.blocks) {
      function.blocks.push_back({block.label});
      for (const Instruction& instruction : block.instructions) {
        Replacement code(names);
        if (const auto policy = policies.find(&instruction); policy != policies.end()) {
          const Instruction plain = without_marker(instruction);
          if (policy->second == Policy{}) {
            code.add(plain.str());
          } else {
            emitter_.emit(module_, *access_of(plain), policy->second, code);
          }
        } else if (const auto callee = callees.find(&instruction); callee != callees.end()) {
          code.add(renamed(instruction.str(), {{instruction.callee, callee->second}}));
        } else {
          function.blocks.back().instructions.push_back(instruction);
        }
        append(function, code);
        allocations += code.allocations;
      }
      if (function.blocks.back().label != block.label)
        last_blocks[block.label] = function.blocks.back().label;
    }
    for_each_instruction(function, [&](Instruction& phi) {
      if (phi.opcode == "phi") phi = Instruction(renamed(phi.str(), last_blocks));
    });
    insert_lines(function.blocks[0], 0, allocations);
    return function;
  }

 private:
  // The function may hold names from an earlier lowering.
  static size_t first_free_name(const Function& function) {
    size_t first = 0;
    const auto note = [&](std::string_view name) {
      if (name.starts_with(name_prefix))
        first = std::max<size_t>(first, parse_number(name.substr(name_prefix.size())).value_or(0) + 1);
    };
    for (const Block& block : function.blocks) {
      note(block.label);
      for (const Instruction& instruction : block.instructions) note(instruction.result);
    }
    return first;
  }

  static void append(Function& function, const Replacement& code) {
    for (const std::string& line : code.lines) {
      if (line.ends_with(':')) {
        function.blocks.push_back({'%' + line.substr(0, line.size() - 1)});
      } else {
        function.blocks.back().instructions.emplace_back(line);
      }
    }
  }

  const Module& module_;
  const Traced& traced_;
  const Emitter& emitter_;
};

bool is_marker(const Function& function) {
  return function.blocks.empty() && marker_of(symbol_of(function.name));
}

}  // namespace

bool has_markers(const Module& module) { return std::ranges::any_of(module.functions, is_marker); }

std::string Replacement::label() { return cat(name_prefix, names_++); }

std::string Replacement::value(const std::string& instruction) {
  std::string result = label();
  add(cat(result, " = ", instruction));
  return result;
}

std::string Replacement::temporary(const std::string& type) {
  std::string result = label();
  allocations += cat(result, " = alloca ", type, ", align 16\n");
  return result;
}

Changes lower(Module& module, const Interface& interface, const std::vector<Rule>& rules,
              const Emitter& emitter, Report& report) {
  const Traced traced = trace_pointers(module, interface);
  const Editor editor(module, traced, emitter);
  const std::vector<Body> bodies = plan(traced.program, rules, editor, report);
  std::vector<Function> written;
  written.reserve(bodies.size());
  for (const Body& body : bodies) written.push_back(editor.write(body, bodies));

  Changes changes{!bodies.empty()};
  std::vector<std::string> kernels;
  kernels.reserve(interface.kernels.size() + bodies.size());
  for (const auto& kernel : interface.kernels) kernels.push_back(name_of('@', kernel.first));
  for (size_t i = 0; i < bodies.size(); ++i) {
    const flow::Function& original = traced.program.functions[bodies[i].function];
    if (!bodies[i].clone) {
      module.functions[traced.functions[bodies[i].function]] = std::move(written[i]);
      continue;
    }
    if (original.kernel) {
      changes.variants.emplace_back(bodies[i].symbol, original.symbol);
      kernels.push_back(written[i].name);
    }
    module.functions.push_back(std::move(written[i]));
  }
  std::erase_if(module.functions, is_marker);
  if (changes.any) emitter.finish(module, kernels);
  return changes;
}

std::vector<Operand> survey(const Module& module, const Interface& interface) {
  return policy::survey(trace_pointers(module, interface).program);
}

}  // namespace cp::policy::llvm
