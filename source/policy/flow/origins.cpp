// Turns the solver's sums into each access's origins.
#include "policy/flow/origins.hpp"

#include <algorithm>
#include <utility>

#include "policy/flow/solver.hpp"

namespace cp::policy::flow {
namespace {

class Attributor {
 public:
  Attributor(Links& links, uint32_t kernel, Algebra start)
      : links_(links), solver_(links, kernel, std::move(start)) {
    for (uint32_t context = 0; context < solver_.contexts.size(); ++context) gather_evidence(context);
  }

  const Algebra& algebra() const { return algebra_; }

  Analysis run() {
    Analysis analysis;
    for (OriginId origin = 0; origin < algebra_.origins.size(); ++origin) {
      const Evidence& evidence = algebra_.evidence[origin];
      if (!algebra_.origins[origin].nameable()) continue;
      if (evidence.exposed) analysis.exposed.push_back(origin);
      if (evidence.exposed || evidence.scrambled) analysis.escaped.push_back(origin);
      integers_hide_pointers_ |= evidence.scrambled && evidence.is_pointer();
    }
    for (uint32_t context = 0; context < solver_.contexts.size(); ++context) {
      for (const TensorMap& map : function(context).tensor_maps)
        for (const OriginId place : trace(context, map.address, Access::Form::descriptor).origins)
          include(tensors_[place], trace(context, map.tensor, Access::Form::global));
    }
    for (uint32_t context = 0; context < solver_.contexts.size(); ++context) {
      std::vector<Attribution>& results = solver_.contexts[context].accesses;
      results.reserve(function(context).accesses.size());
      for (const Access& access : function(context).accesses) results.push_back(attribute(context, access));
    }
    analysis.origins = std::move(algebra_.origins);
    analysis.contexts = std::move(solver_.contexts);
    return analysis;
  }

 private:
  const Function& function(uint32_t context) const {
    return links_.program.functions[solver_.contexts[context].function];
  }

  void note_input(const Terms& terms, Op op) {
    for (const Term& term : terms) {
      const Sum& sum = algebra_.sum(term);
      // A difference of pointers is a number, but says nothing of them.
      if (sum.subtracts()) continue;
      for (const auto& [origin, factor] : sum.parts) {
        algebra_.evidence[origin].number |= op != Op::scramble;
        algebra_.evidence[origin].scrambled |= op != Op::number;
      }
    }
  }

  void gather_evidence(uint32_t context) {
    const Function& code = function(context);
    for (const Node& node : code.nodes())
      if (node.op == Op::multiply || node.op == Op::number || node.op == Op::scramble)
        for (const Value input : code.inputs(node)) note_input(solver_.terms(context, input), node.op);
    for (const Access& access : code.accesses) {
      if (access.form == Access::Form::opaque) {
        if (std::exchange(calls_unknown_code_, true)) continue;
        for (const uint32_t variable : links_.open_variables) {
          const OriginId origin = algebra_.root(Origin::Kind::variable, variable);
          algebra_.evidence[origin].exposed = true;
        }
        continue;
      }
      // Beside other alternatives, a lone summand may be an index that was added to a null pointer.
      const Terms& terms = solver_.terms(context, access.address);
      for (const Term& term : terms) {
        const Sum& sum = algebra_.sum(term);
        if (sum.single() && (sum.anchored || terms.size() == 1))
          algebra_.evidence[sum.parts[0].first].accessed = true;
      }
    }
  }

  void add_origin(Attribution& result, Access::Form form, OriginId origin, Offset offset) {
    const Origin found = algebra_.origins[origin];
    const bool descriptor = form == Access::Form::descriptor;
    const bool uncovered =
        found.kind == Origin::Kind::variable && !links_.program.variables[found.index].global;
    if (origin == unknown_origin) {
      result.untraceable = true;
    } else if (found.kind == Origin::Kind::aggregate && descriptor) {
      result.origins.push_back(algebra_.loaded(origin, offset));
    } else if (found.nameable() && found.kind != Origin::Kind::aggregate && (descriptor || !uncovered)) {
      result.origins.push_back(origin);
    } else if (origin == foreign_origin || form == Access::Form::generic) {
      result.elsewhere = true;
      result.foreign |= origin == foreign_origin;
    }
  }

  Attribution attribute(uint32_t context, const Access& access) {
    if (access.form == Access::Form::opaque) return {.untraceable = true};
    Attribution address = trace(context, access.address, access.form);
    if (access.form != Access::Form::descriptor) return address;
    Attribution result =
        access.tensor == integer_node ? address : trace(context, access.tensor, Access::Form::global);
    // Any map that was built in the same memory may be this one.
    for (const OriginId place : address.origins) {
      const auto built = tensors_.find(place);
      if (built == tensors_.end()) continue;
      if (access.tensor == integer_node) include(result, built->second);
      result.maps = address.origins;
    }
    return result;
  }

  void include(Attribution& result, const Attribution& other) const {
    result.origins.insert(result.origins.end(), other.origins.begin(), other.origins.end());
    simplify(result.origins);
    result.untraceable |= other.untraceable;
    result.elsewhere |= other.elsewhere;
  }

  Attribution trace(uint32_t context, Value address, Access::Form form) {
    Attribution result;
    const Terms& terms = solver_.terms(context, address);
    for (const Term& term : terms) {
      const Sum& sum = algebra_.sum(term);
      if (sum.single()) {
        add_origin(result, form, sum.parts[0].first, term.offset);
      } else if (term.sum != no_origin) {
        for (const OriginId origin : algebra_.pointers(sum)) add_origin(result, form, origin, Offset::any());
      } else if (term.offset.stride != 0) {
        result.untraceable |= integers_hide_pointers_;
      }
    }
    std::vector<OriginId>& origins = result.origins;
    if (origins.size() > 1) simplify(origins);
    // An access that only a null pointer reaches never runs.
    const bool null = std::ranges::all_of(
        terms, [](const Term& term) { return term.sum == no_origin && term.offset.stride == 0; });
    if (origins.empty() && !result.elsewhere && !null) result.untraceable = true;
    return result;
  }

  void simplify(std::vector<OriginId>& origins) const {
    std::ranges::sort(origins);
    origins.erase(std::unique(origins.begin(), origins.end()), origins.end());
    const auto is_integer = [&](OriginId origin) { return algebra_.evidence[origin].is_integer(); };
    if (!std::ranges::all_of(origins, is_integer)) std::erase_if(origins, is_integer);
    const std::vector<OriginId> all = origins;
    std::erase_if(origins, [&](OriginId inner) {
      return std::ranges::any_of(
          all, [&](OriginId outer) { return outer != inner && algebra_.covers(outer, inner); });
    });
  }

  Links& links_;
  Solver solver_;
  Algebra& algebra_ = solver_.algebra;
  std::map<OriginId, Attribution> tensors_;  // Of the maps that the kernel builds, by where they lie.
  bool integers_hide_pointers_ = false;
  bool calls_unknown_code_ = false;
};

}  // namespace

Analyser::Analyser(const Program& program) : links_(std::make_unique<Links>(program)) {}
Analyser::~Analyser() = default;

Analysis Analyser::analyse(uint32_t kernel) {
  Algebra start;
  {
    Attributor first(*links_, kernel, start);
    if (!first.algebra().overflowed) return first.run();
    start = first.algebra().decided();
  }
  return Attributor(*links_, kernel, std::move(start)).run();
}

}  // namespace cp::policy::flow
