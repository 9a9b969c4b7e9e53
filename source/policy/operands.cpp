#include "policy/operands.hpp"

#include <algorithm>
#include <map>

#include "policy/plan.hpp"
#include "policy/syntax/names.hpp"

namespace cp::policy {
namespace {

using flow::Origin;

// Whether an offset picks one pointer, or one field in each element of an array of structs.
bool is_field(const flow::Analysis& analysis, const Origin& loaded) {
  constexpr uint32_t pointer_size = 8;
  const bool by_value = analysis.origins[loaded.index].kind == Origin::Kind::aggregate;
  return loaded.at.value >= 0 && (loaded.at.stride == 0 || (loaded.at.stride > pointer_size && !by_value));
}

void count(Operand& operand, const flow::Access& access, bool shared) {
  ++(access.kind == CP_ACCESS_KIND_LOAD    ? operand.loads
     : access.kind == CP_ACCESS_KIND_STORE ? operand.stores
                                           : operand.atomics);
  if (shared) ++operand.shared;
}

}  // namespace

std::map<Path, Operand> survey_kernel(const flow::Program& program, const flow::Analysis& analysis,
                                      Census& census) {
  std::map<Path, Operand> operands;
  std::vector<Operand*> by_origin(analysis.origins.size());
  const auto operand_of = [&](flow::OriginId origin) {
    if (!by_origin[origin]) by_origin[origin] = &operands[path_of(program, analysis, origin)];
    return by_origin[origin];
  };
  std::vector<Operand*> touched;
  for (const flow::Context& context : analysis.contexts) {
    for (size_t index = 0; index < context.accesses.size(); ++index) {
      const flow::Attribution& found = context.accesses[index];
      const flow::Access& access = program.functions[context.function].accesses[index];
      touched.clear();
      for (const flow::OriginId origin : found.origins) touched.push_back(operand_of(origin));
      if (found.untraceable) {
        const bool opaque = access.form == flow::Access::Form::opaque;
        for (const flow::OriginId origin : opaque ? analysis.exposed : analysis.escaped)
          if (analysis.origins[origin].kind != Origin::Kind::aggregate) touched.push_back(operand_of(origin));
      }
      std::ranges::sort(touched);
      touched.erase(std::unique(touched.begin(), touched.end()), touched.end());
      const bool shared = found.untraceable || found.elsewhere || touched.size() > 1;
      for (Operand* operand : touched) count(*operand, access, shared);
      if (found.untraceable || !touched.empty())
        ++(found.untraceable ? census.none : shared ? census.several : census.one);
    }
  }
  return operands;
}

Path path_of(const flow::Program& program, const flow::Analysis& analysis, flow::OriginId origin) {
  const Origin& found = analysis.origins[origin];
  if (found.kind == Origin::Kind::variable)
    return {.root = Path::Root::variable, .name = display_name(program.variables[found.index].symbol)};
  if (found.kind != Origin::Kind::loaded) return {.position = found.index};
  Path path = path_of(program, analysis, found.index);
  const bool field = is_field(analysis, found);
  if (field) path.steps.push_back({.offset = static_cast<uint64_t>(found.at.value)});
  if (!field || analysis.origins[found.index].kind != Origin::Kind::aggregate)
    path.steps.push_back({.table = true});
  return path;
}

std::optional<Path> by_name(const flow::Function& kernel, Path path) {
  if (path.root != Path::Root::position || kernel.parameters[path.position].name.empty()) return std::nullopt;
  return Path{Path::Root::name, 0, kernel.parameters[path.position].name, std::move(path.steps)};
}

std::optional<Pattern> Pattern::resolve(const Path& path, const flow::Function& kernel,
                                        const std::vector<uint32_t>& variables) {
  Pattern pattern;
  std::span<const Path::Step> steps = path.steps;
  if (path.root == Path::Root::variable) {
    if (variables.empty()) return std::nullopt;
    pattern.variables_ = &variables;
  } else {
    const auto& parameters = kernel.parameters;
    pattern.parameter_ =
        path.root == Path::Root::position
            ? path.position
            : std::ranges::find(parameters, path.name, &flow::Parameter::name) - parameters.begin();
    if (pattern.parameter_ >= parameters.size()) return std::nullopt;
    if (parameters[pattern.parameter_].kind == flow::Parameter::Kind::aggregate) {
      // In a struct passed by value, an offset alone names the pointer that is there.
      if (steps.empty() || !steps[0].table) {
        pattern.loads_.emplace_back(steps.empty() ? 0 : steps[0].offset);
        steps = steps.subspan(steps.empty() ? 0 : 1);
      }
    } else if (!steps.empty() && !steps[0].table && steps[0].offset == 0 && steps.size() == 1) {
      // A compiler may pass a struct of one pointer as that pointer.
      steps = {};
    }
  }
  std::optional<uint64_t> offset;
  for (const Path::Step& step : steps) {
    if (step.table) {
      pattern.loads_.push_back(offset);
      offset.reset();
    } else {
      offset = offset.value_or(0) + step.offset;
    }
  }
  if (offset) pattern.loads_.push_back(offset);
  return pattern;
}

Pattern::Match Pattern::match_prefix(const flow::Analysis& analysis, flow::OriginId origin) const {
  Match result = Match::yes;
  const Origin* at = &analysis.origins[origin];
  for (; at->kind == Origin::Kind::loaded; at = &analysis.origins[at->index]) {
    const std::optional<uint64_t>& wanted = loads_[at->depth - 1];
    if (!wanted || (is_field(analysis, *at) && *wanted == static_cast<uint64_t>(at->at.value))) continue;
    if (*wanted > INT32_MAX || !at->at.overlaps({static_cast<int32_t>(*wanted)})) return Match::no;
    result = Match::perhaps;
  }
  const bool same_root = at->kind == Origin::Kind::variable
                             ? variables_ && std::ranges::binary_search(*variables_, at->index)
                             : !variables_ && at->index == parameter_;
  return same_root ? result : Match::no;
}

Pattern::Match Pattern::match(const flow::Analysis& analysis, flow::OriginId origin) const {
  return analysis.origins[origin].depth == loads_.size() ? match_prefix(analysis, origin) : Match::no;
}

bool Pattern::passes_through(const flow::Analysis& analysis, flow::OriginId origin) const {
  return analysis.origins[origin].depth <= loads_.size() && match_prefix(analysis, origin) != Match::no;
}

bool Pattern::same_as(const Pattern& other) const {
  const bool same_root = variables_ && other.variables_
                             ? *variables_ == *other.variables_
                             : variables_ == other.variables_ && parameter_ == other.parameter_;
  return same_root && loads_ == other.loads_;
}

size_t Pattern::specificity() const {
  return std::ranges::count_if(loads_, [](const auto& offset) { return offset.has_value(); });
}

std::vector<Operand> survey(const flow::Program& program, Census* census) {
  flow::Analyser analyser(program);
  Census unused;
  std::vector<Operand> operands;
  for (uint32_t index = 0; index < program.functions.size(); ++index) {
    const flow::Function& kernel = program.functions[index];
    if (!kernel.kernel) continue;
    for (auto& [path, operand] : survey_kernel(program, analyser.analyse(index), census ? *census : unused)) {
      operand.kernel = kernel.symbol;
      operand.path = to_string(path);
      if (const auto named = by_name(kernel, path)) operand.name = to_string(*named);
      operands.push_back(std::move(operand));
    }
  }
  return operands;
}

}  // namespace cp::policy
