#include "policy/plan.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "policy/assignment.hpp"
#include "policy/bodies.hpp"
#include "policy/source.hpp"
#include "policy/syntax/names.hpp"
#include "support/error.hpp"

namespace cp::policy {
namespace {

constexpr size_t most_ranges = 64;  // Of one kernel. Each costs up to two clones.
constexpr std::string_view has_ranges = "already has policies for ranges of launches";

// How far one rule got, over all kernels.
struct Progress {
  const Rule* rule = nullptr;
  std::vector<uint32_t> variables;  // That its path names.
  std::optional<uint32_t> kernel;   // The first that it names.
  std::optional<uint32_t> bound;    // The first that has its operand.
  bool reached = false;
  std::string_view
      blocked;  // A kernel that cannot take its range, as it has clones from an earlier lowering.
};

std::string listing(std::vector<std::string> names) {
  constexpr size_t most_listed = 20;
  if (names.empty()) return "none";
  const size_t more = names.size() - std::min(names.size(), most_listed);
  names.resize(names.size() - more);
  return cat(join(names), more ? cat(" and ", more, " more") : "");
}

std::string near_or_all(std::string_view word, const std::vector<std::string>& known, std::string_view what) {
  std::vector<std::string> bare;
  bare.reserve(known.size());
  for (const std::string& name : known) bare.push_back(name.substr(0, name.find('<')));
  std::string near = suggestion(word, known);
  if (near.empty()) near = suggestion(word, bare);
  return near.empty() ? cat("; ", what, ": ", listing(known)) : near;
}

std::string prefix(const Rule& rule) { return cat(rule.source, rule.source.empty() ? "" : ": "); }

// Whether the build goes on where the policy cannot be applied. Even `none` needs best_effort for that.
bool is_lenient(const Policy& policy) {
  return (policy.load | policy.store) & CP_ACCESS_BEST_EFFORT && is_optional(policy);
}

class Planner {
 public:
  Planner(const flow::Program& program, const Target& target, Report& report)
      : program_(program),
        setting_{program, target, report, refusals_},
        analyser_(program),
        bodies_(program),
        sources_(setting_) {}

  std::vector<Body> run(const std::vector<Rule>& rules) {
    for (const Rule& rule : rules) admit(rule);
    find_earlier_clones();
    for (uint32_t index = 0; index < program_.functions.size(); ++index)
      if (program_.functions[index].kernel) plan_kernel(index);
    for (const Progress& progress : rules_) conclude(progress);
    std::vector<Body> bodies = bodies_.finish();
    sources_.finish(bodies);
    refusals_.raise();
    return bodies;
  }

 private:
  void pass_over(const Rule& rule) { setting_.report.unmatched.push_back(prefix(rule) + to_string(rule)); }

  void admit(const Rule& rule) {
    validate(rule.policy);
    if (!rule.variant.empty()) validate_variant_name(rule.variant);
    if (!is_for_target(rule, setting_.target.name())) return pass_over(rule);
    Progress& progress = rules_.emplace_back(Progress{&rule});
    if (rule.path.root != Path::Root::variable) return;
    for (size_t index = variable_names_.size(); index < program_.variables.size(); ++index)
      variable_names_.emplace_back(program_.variables[index].symbol);
    // `@lut` means ns::lut only where there is no plain lut.
    size_t best = 1;
    for (uint32_t index = 0; index < variable_names_.size(); ++index) {
      const size_t specificity = variable_names_[index].specificity(rule.path.name);
      if (specificity > best) progress.variables.clear();
      if (specificity >= best) progress.variables.push_back(index);
      best = std::max(best, specificity);
    }
  }

  void find_earlier_clones() {
    for (uint32_t index = 0; index < program_.functions.size(); ++index) {
      if (!program_.functions[index].kernel) continue;
      const auto [kernel, name] = split_variant(program_.functions[index].symbol);
      if (const auto [variant, range] = split_range(name); variant.empty() && range.limited())
        earlier_clones_[kernel].emplace_back(index, range);
    }
  }

  void plan_kernel(uint32_t index) {
    const flow::Function& kernel = program_.functions[index];
    if (!split_variant(kernel.symbol).second.empty()) return bodies_.keep(index);
    const Name name(kernel.symbol);
    std::vector<std::pair<Binding, Progress*>> bound;
    std::set<std::string_view> variants;
    for (Progress& progress : rules_) {
      const Rule& rule = *progress.rule;
      const size_t specificity = name.specificity(rule.kernel);
      if (specificity == 0) continue;
      if (!progress.kernel) progress.kernel = index;
      variants.insert(rule.variant);
      if (auto pattern = Pattern::resolve(rule.path, kernel, progress.variables)) {
        bound.push_back({{&rule, std::move(*pattern), specificity}, &progress});
        if (!progress.bound) progress.bound = index;
      }
    }
    if (!variants.contains("")) bodies_.keep(index);
    if (variants.empty() && sources_.empty()) return;

    const auto rank = [](const auto& entry) {
      const Binding& binding = entry.first;
      return std::tuple(!binding.rule->variant.empty(), binding.specificity, binding.pattern.specificity(),
                        binding.rule->target.size(), binding.rule);
    };
    std::ranges::sort(bound, std::greater(), rank);
    const flow::Analysis analysis = analyser_.analyse(index);
    if (!variants.contains("")) sources_.report(analysis, "");
    const auto is_blocked = [&](const Binding& binding) {
      return binding.rule->blocks.limited() && earlier_clones_.contains(kernel.symbol);
    };
    for (const std::string_view variant : variants) {
      std::vector<Binding*> bindings;
      for (auto& [binding, progress] : bound) {
        if (!is_blocked(binding) && (binding.rule->variant.empty() || binding.rule->variant == variant))
          bindings.push_back(&binding);
      }
      plan_ranges(analysis, bindings, variant);
      plan_earlier_clones(kernel.symbol, bindings, variant);
    }
    for (auto& [binding, progress] : bound) {
      if (is_blocked(binding)) report_blocked(analysis, binding);
      if (is_blocked(binding) && binding.reached) progress->blocked = kernel.symbol;
      progress->reached |= binding.reached;
    }
  }

  // Lowered code may be lowered again. Its clones for ranges of launches then take their kernel's lines too.
  void plan_earlier_clones(std::string_view kernel, const std::vector<Binding*>& bindings,
                           std::string_view variant) {
    const auto clones = earlier_clones_.find(kernel);
    if (clones == earlier_clones_.end()) return;
    for (const auto& [index, range] : clones->second) {
      const flow::Analysis analysis = analyser_.analyse(index);
      const std::string name = range_variant(variant, range);
      bodies_.add(analysis.contexts, Assignment(setting_, analysis, bindings, name).run(),
                  variant.empty() ? "" : name);
    }
  }

  // The clones of a new range could overlap the earlier ones, so the line's accesses are only reported.
  void report_blocked(const flow::Analysis& analysis, Binding& binding) {
    std::vector<Entry>& entries = setting_.report.entries;
    const size_t first = entries.size();
    const std::string name = range_variant(binding.rule->variant, binding.rule->blocks);
    Assignment(setting_, analysis, {&binding}, name).run();
    for (Entry& entry : std::span(entries).subspan(first)) {
      entry.outcome = CP_OUTCOME_UNSUPPORTED;
      entry.applied = 0;
      entry.after.clear();
      entry.reason = cat("the kernel ", has_ranges);
    }
  }

  // The kernel or its variant takes the lines without a range. Each stretch of launch sizes in which more
  // lines hold gets a clone.
  void plan_ranges(const flow::Analysis& analysis, const std::vector<Binding*>& bindings,
                   std::string_view variant) {
    const auto add_body = [&](const BlockRange& launches) {
      std::vector<Binding*> holding = bindings;
      std::erase_if(holding, [&](const Binding* binding) {
        return !binding->rule->blocks.holds(launches.min) || !binding->rule->blocks.holds(launches.max);
      });
      const std::string name = range_variant(variant, launches);
      sources_.report(analysis, name);
      bodies_.add(analysis.contexts, Assignment(setting_, analysis, std::move(holding), name).run(), name);
    };
    add_body({});
    std::vector<BlockRange> ranges;
    for (const Binding* binding : bindings) {
      const Rule& rule = *binding->rule;
      if (!rule.blocks.limited() || std::ranges::count(ranges, rule.blocks)) continue;
      if (ranges.size() == most_ranges) {
        return refusals_.add(CP_RESULT_ERROR_INVALID_POLICY,
                             cat(prefix(rule), "its kernel is over the limit of ", most_ranges, " ranges"));
      }
      ranges.push_back(rule.blocks);
    }
    for (BlockRange stretch{0, 0}; stretch.max != UINT64_MAX;) {
      stretch = stretch_around(stretch.max + 1, ranges);
      if (std::ranges::any_of(ranges, [&](const BlockRange& range) { return range.holds(stretch.min); }))
        add_body(stretch);
    }
  }

  void conclude(const Progress& progress) {
    const Rule& rule = *progress.rule;
    if (!progress.reached && rule.optional) return pass_over(rule);
    if (!progress.reached)
      return refusals_.add(CP_RESULT_ERROR_INVALID_POLICY,
                           cat(prefix(rule), "'", to_string(rule), "' ", explain(progress)));
    if (!progress.blocked.empty() && !is_lenient(rule.policy)) {
      return refusals_.add(CP_RESULT_ERROR_POLICY_REFUSED,
                           cat(prefix(rule), "kernel '", display_name(progress.blocked), "' ", has_ranges,
                               "; leave out the new range, or give the code as it was before them"));
    }
    const auto lacking = [](cp_access_flags_t wanted, cp_access_flags_t supported) -> cp_access_flags_t {
      return wanted & ~supported &
             (wanted & CP_ACCESS_BEST_EFFORT ? cp_access_flags_t{CP_ACCESS_VOLATILE} : ~0U);
    };
    // Accesses that are only reported would let a flag pass that the target never honours.
    Policy supported = setting_.target.supported();
    for (cp_access_flags_t* side : {&supported.load, &supported.store})
      if (*side & CP_ACCESS_KEEP_SHARE) *side |= share_bits;
    const cp_access_flags_t missing =
        both_sides(lacking(rule.policy.load, supported.load) & ~(rule.policy.store & supported.store),
                   lacking(rule.policy.store, supported.store) & ~(rule.policy.load & supported.load));
    if (missing == 0) return;
    const std::string why = setting_.target.why_unsupported(missing);
    refusals_.add(CP_RESULT_ERROR_UNSUPPORTED,
                  cat(prefix(rule), setting_.target.name(), " does not support '", flags_to_string(missing),
                      "'", why.empty() ? "" : ": ", why));
  }

  std::string explain(const Progress& progress) {
    const Path& path = progress.rule->path;
    std::vector<std::string> known;
    if (!progress.kernel) {
      for (const flow::Function& function : program_.functions)
        if (function.kernel) known.push_back(display_name(function.symbol));
      return "names no kernel" + near_or_all(progress.rule->kernel, known, "the kernels are");
    }
    const uint32_t index = progress.bound.value_or(*progress.kernel);
    const flow::Function& kernel = program_.functions[index];
    const std::string name = display_name(kernel.symbol);
    if (!progress.bound && path.root == Path::Root::variable) {
      for (const flow::Variable& variable : program_.variables)
        known.push_back(display_name(variable.symbol));
      return "names no variable" + near_or_all(path.name, known, "the variables are");
    }
    const std::string operands = cat("; its operands are: ", listing(operands_of(index)));
    if (progress.bound) return cat("reaches no access of kernel '", name, "'", operands);
    if (path.root == Path::Root::position)
      return cat("names no operand: kernel '", name, "' has ", kernel.parameters.size(),
                 " parameters, counted from 0", operands);
    for (const flow::Parameter& parameter : kernel.parameters)
      if (!parameter.name.empty()) known.push_back(parameter.name);
    if (known.empty())
      return cat("names no operand: kernel '", name, "' has no parameter names here, so give a position",
                 operands);
    return cat("names no operand of kernel '", name, "'",
               near_or_all(path.name, known, "its parameters are"));
  }

  std::vector<std::string> operands_of(uint32_t kernel) {
    std::vector<std::string> names;
    Census unused;
    for (const auto& [path, operand] : survey_kernel(program_, analyser_.analyse(kernel), unused)) {
      std::vector<std::string_view> kinds;
      if (operand.loads) kinds.emplace_back("loads");
      if (operand.stores) kinds.emplace_back("stores");
      if (operand.atomics) kinds.emplace_back("atomics");
      names.push_back(cat(to_string(path), " (", join(kinds, " and "), ")"));
    }
    return names;
  }

  const flow::Program& program_;
  Refusals refusals_;
  Assignment::Setting setting_;
  flow::Analyser analyser_;
  Bodies bodies_;
  SourcePolicies sources_;
  std::vector<Progress> rules_;
  std::vector<Name> variable_names_;
  // By their kernel's symbol: the clones for ranges that the input already has, each with its range.
  std::map<std::string_view, std::vector<std::pair<uint32_t, BlockRange>>> earlier_clones_;
};

}  // namespace

std::vector<Body> plan(const flow::Program& program, const std::vector<Rule>& rules, const Target& target,
                       Report& report) {
  return Planner(program, target, report).run(rules);
}

}  // namespace cp::policy
