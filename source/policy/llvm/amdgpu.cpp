#include "policy/llvm/amdgpu.hpp"

#include <algorithm>

#include "policy/llvm/amdgpu_writer.hpp"
#include "support/text.hpp"

namespace cp::policy::llvm::amdgpu {
namespace {

std::optional<uint64_t> written_bits(const Access& access) {
  return access.shape == Access::Shape::buffer ? parse_number(access.instruction->operands.back().text) : 0;
}

bool hides_uniformity(const Instruction& instruction) {
  return instruction.callee == "asm" && instruction.text.find(in_lanes) != std::string::npos &&
         instruction.result.starts_with("%cp.policy.");
}

// The values that are computed from a lane's number. The arguments of a function are per lane too.
std::set<std::string> per_lane_values(Function& function) {
  std::multimap<std::string_view, const Instruction*> users;
  std::vector<std::string> pending;
  for (const auto& parameter : function.parameters) {
    if (!is_kernel(function) && !has_word(parameter.attributes, "inreg")) pending.push_back(parameter.name);
  }
  for_each_instruction(function, [&](const Instruction& instruction) {
    if (instruction.is_call("@llvm.amdgcn.workitem.id.") || instruction.is_call("@llvm.amdgcn.mbcnt.")) {
      pending.push_back(instruction.result);
    } else if (!instruction.is_call("@llvm.amdgcn.") &&
               (instruction.callee != "asm" || hides_uniformity(instruction))) {
      for (const Value& operand : instruction.operands) users.emplace(operand.text, &instruction);
    }
  });
  std::set<std::string> found;
  while (!pending.empty()) {
    const auto [value, fresh] = found.insert(pending.back());
    pending.pop_back();
    for (auto [user, end] = users.equal_range(*value); fresh && user != end; ++user)
      pending.push_back(user->second->result);
  }
  return found;
}

// Hiding an address keeps its offset out of the instruction and its load from merging, so do it only where
// the load could become a scalar one.
void show_per_lane_addresses(Function& function) {
  if (!any_instruction(function, hides_uniformity)) return;
  const std::set<std::string> per_lane = per_lane_values(function);
  for_each_instruction(function, [&](Instruction& call) {
    if (hides_uniformity(call) && per_lane.contains(call.operands[0].text))
      call = Instruction(
          cat(call.result, " = bitcast ", call.type, ' ', call.operands[0].text, " to ", call.type));
  });
}

class BitEmitter : public Emitter {
 public:
  BitEmitter(const std::string& target, std::vector<Site>& sites)
      : target_(target), family_(target), sites_(sites) {}

  std::string_view name() const override { return target_; }
  Policy supported() const override { return family_.supported(); }
  std::string why_unsupported(cp_access_flags_t flags) const override {
    return flags & CP_ACCESS_KEEP_SHARE ? std::string(no_shares) : family_.why_unsupported(flags);
  }

  Rewrite rewrite(const Module& /*module*/, const Access& access, cp_access_kind_t kind,
                  cp_access_flags_t flags) const override {
    const cp_access_flags_t offered = kind == CP_ACCESS_KIND_LOAD ? supported().load : supported().store;
    Rewrite result{.applied = flags & offered};
    if (result.applied != flags) result.reason = why_unsupported(flags & ~offered);
    if (flags & ~offered & CP_ACCESS_BYPASS_L2) result.applied |= offered & CP_ACCESS_STREAM;
    if ((result.applied & CP_ACCESS_KEEP) && (result.applied & CP_ACCESS_WRITE_THROUGH)) {
      result.applied &= ~CP_ACCESS_KEEP;
      result.reason = "a store that is written through passes the caches by";
    }
    const auto written = written_bits(access);
    if (flags == CP_ACCESS_CACHED && written && family_.is_coherent(*written))
      return {.outcome = CP_OUTCOME_PRESERVED, .reason = "ordinary caching would weaken its coherence"};
    if (result.applied && (!written || !fits(access, kind, form_for(family_, kind, result.applied)))) {
      result = {.reason = "an access of this type or address space has no form with those bits",
                .refusal = CP_RESULT_ERROR_POLICY_REFUSED};
    }
    if (result.applied != flags)
      result.outcome = result.applied == 0 ? CP_OUTCOME_UNSUPPORTED : CP_OUTCOME_APPROXIMATED;
    if (result.applied != 0) {
      result.after = cat(kind == CP_ACCESS_KIND_LOAD ? "load" : "store",
                         family_.spell(kind, family_.bits(kind, result.applied)));
    }
    return result;
  }

  void emit(const Module& module, const Access& access, Policy applied, Replacement& code) const override {
    const auto side = [&](cp_access_kind_t kind, cp_access_flags_t flags) -> Side {
      if (flags == 0) return {};
      const Bits bits = family_.combine(*written_bits(access), family_.bits(kind, flags));
      sites_.push_back({cat(module.name, ':', access.instruction->line), kind, flags,
                        family_.bits(kind, flags), access.shape == Access::Shape::buffer});
      return {form_for(family_, kind, flags), bits, cat(site_mark, sites_.size() - 1)};
    };
    const Side loads = side(CP_ACCESS_KIND_LOAD, applied.load);
    write_access(family_, access, loads, side(CP_ACCESS_KIND_STORE, applied.store), code);
  }

  void finish(Module& module, const std::vector<std::string>& /*kernels*/) const override {
    std::ranges::for_each(module.functions, show_per_lane_addresses);
  }

 private:
  const std::string& target_;
  Family family_;
  std::vector<Site>& sites_;
};

std::optional<uint64_t> take_site(Instruction& instruction) {
  const size_t at = instruction.text.rfind(site_mark);
  if (at == std::string::npos) return {};
  const auto site = parse_number(std::string_view(instruction.text).substr(at + site_mark.size()));
  if (site) instruction.text.erase(at);
  return site;
}

void remove_debug_information(Module& module) {
  std::erase_if(module.metadata, [](const auto& entry) { return entry.first == "!llvm.dbg.cu"; });
  for (Global& global : module.globals) detach(global.suffix, "!dbg");
  for (Function& function : module.functions) {
    detach(function.prefix, "!dbg");
    function.subprogram.clear();
    for (Block& block : function.blocks) {
      std::erase_if(block.instructions, [](const Instruction& each) { return each.is_debug_record(); });
    }
    for_each_instruction(function, [](Instruction& instruction) {
      instruction.location.clear();
      // A loop's node holds source locations, and hints that only the optimiser reads.
      for (const char* name : {"!DIAssignID", "!llvm.loop"}) detach(instruction.text, name);
    });
  }
}

void require_debug_version(Module& module) {
  const auto states_version = [](const auto& entry) {
    return entry.second.find("\"Debug Info Version\"") != std::string::npos;
  };
  if (std::ranges::any_of(module.metadata, states_version)) return;
  const std::string version = module.add_metadata(R"(!{i32 2, !"Debug Info Version", i32 3})");
  // Named nodes that stand twice are joined.
  module.metadata.emplace_back("!llvm.module.flags", cat("!{", version, '}'));
}

// A line number is the one tag that the code generator carries from an access to its instructions.
void marks_to_lines(Module& module, std::vector<Site>& sites) {
  remove_debug_information(module);
  require_debug_version(module);
  const std::string file = module.add_metadata(R"(!DIFile(filename: "sites", directory: ""))");
  const std::string unit =
      module.add_metadata(cat("distinct !DICompileUnit(language: DW_LANG_C, file: ", file,
                              ", isOptimized: true, emissionKind: LineTablesOnly)"));
  module.metadata.emplace_back("!llvm.dbg.cu", cat("!{", unit, '}'));
  for (Function& function : module.functions) {
    if (function.blocks.empty()) continue;
    const std::string scope = module.add_metadata(cat(
        "distinct !DISubprogram(name: \"f\", file: ", file, ", line: ", other_line, ", scopeLine: ",
        other_line, ", type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: ", unit, ')'));
    function.suffix += cat(" !dbg ", scope);
    for_each_instruction(function, [&](Instruction& instruction) {
      const auto site = take_site(instruction);
      if (site && *site < sites.size()) sites[*site].function = symbol_of(function.name);
      instruction.text += cat(", !dbg !DILocation(line: ", site ? first_site_line + *site : other_line,
                              ", scope: ", scope, ')');
    });
  }
}

}  // namespace

bool is_kernel(const Function& function) {
  return !function.blocks.empty() && has_word(function.prefix, "amdgpu_kernel");
}

Lowered lower(Module module, const Interface& interface, const std::vector<Rule>& rules,
              const std::string& target, Report& report) {
  Lowered lowered;
  lowered.changes = llvm::lower(module, interface, rules, BitEmitter(target, lowered.sites), report);
  if (!lowered.changes.any) return lowered;
  lowered.marked = module;
  marks_to_lines(lowered.marked, lowered.sites);
  for (Function& function : module.functions) for_each_instruction(function, take_site);
  lowered.text = print(module);
  return lowered;
}

}  // namespace cp::policy::llvm::amdgpu
