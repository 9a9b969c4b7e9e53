#include "policy/source.hpp"

#include <algorithm>

#include "policy/marker.hpp"
#include "policy/syntax/names.hpp"
#include "support/error.hpp"

namespace cp::policy {

SourcePolicies::SourcePolicies(const Assignment::Setting& setting) : setting_(setting) {
  for (uint32_t function = 0; function < setting.program.functions.size(); ++function) {
    const std::vector<flow::Access>& accesses = setting.program.functions[function].accesses;
    for (uint32_t index = 0; index < accesses.size(); ++index)
      if (accesses[index].requested) decisions_[{function, index}] = decide(function, accesses[index]);
  }
}

SourcePolicies::Decision SourcePolicies::decide(uint32_t function, const flow::Access& access) const {
  const Target& target = setting_.target;
  const cp_access_flags_t flags = access.requested;
  Decision decision{{.operand = std::string(source_operand),
                     .kind = access.kind,
                     .requested = flags,
                     .location = target.location(function, access),
                     .before = target.text(function, access)}};
  try {
    validate(access.kind == CP_ACCESS_KIND_LOAD ? Policy{.load = flags} : Policy{.store = flags});
  } catch (const Error& error) {
    // What follows the cause is advice on the syntax of a policy line.
    const std::string_view cause = error.what();
    decision.refuse(error.code(), cause.substr(0, cause.find(';')));
    return decision;
  }
  const Rewrite rewrite = target.rewrite(function, access, requests(flags));
  const bool lenient = (flags & CP_ACCESS_BEST_EFFORT) && !(flags & ~rewrite.applied & CP_ACCESS_VOLATILE);
  if (rewrite.outcome != CP_OUTCOME_APPLIED && !lenient) {
    const bool negotiable = !(flags & ~rewrite.applied & CP_ACCESS_VOLATILE);
    decision.refuse(
        rewrite.refusal,
        cat(rewrite.reason, negotiable ? "; add CP_ACCESS_BEST_EFFORT to build it all the same" : ""));
    return decision;
  }
  decision.entry.outcome = rewrite.outcome;
  decision.entry.applied = rewrite.applied;
  decision.entry.after = rewrite.after;
  decision.entry.reason = rewrite.reason;
  return decision;
}

void SourcePolicies::Decision::refuse(cp_result_t code, std::string_view reason) {
  refusal = code;
  entry.outcome = CP_OUTCOME_UNSUPPORTED;
  entry.applied = 0;
  entry.after.clear();
  entry.reason = reason;
}

void SourcePolicies::record(Decision decision, uint32_t kernel, std::string_view variant) {
  const flow::Function& function = setting_.program.functions[kernel];
  Entry& entry = setting_.report.entries.emplace_back(std::move(decision.entry));
  entry.kernel = function.symbol;
  entry.variant = variant;
  if (decision.refusal == CP_RESULT_SUCCESS) return;
  setting_.refusals.add(
      decision.refusal,
      cat(function.kernel ? "kernel '" : "function '", display_name(function.symbol), "' cannot take '",
          flags_to_string(requests(entry.requested)), "' on a cp_", to_string(entry.kind), " for ",
          setting_.target.name(), ": at ", entry.location, ", `", entry.before, "`: ", entry.reason));
}

void SourcePolicies::report(const flow::Analysis& analysis, std::string_view variant) {
  std::map<Place, bool> misplaced;
  for (const flow::Context& context : analysis.contexts) {
    for (auto at = decisions_.lower_bound({context.function, 0});
         at != decisions_.end() && at->first.first == context.function; ++at) {
      const flow::Attribution& found = context.accesses[at->first.second];
      misplaced[at->first] |=
          found.elsewhere && found.origins.empty() && !found.untraceable && !found.foreign;
    }
  }
  for (const auto& [place, wrong] : misplaced) {
    decisions_[place].reported = true;
    Decision decision = decisions_[place];
    if (wrong)
      decision.refuse(CP_RESULT_ERROR_POLICY_REFUSED,
                      "it is on a local, shared or constant variable, and policies are for global memory");
    record(std::move(decision), analysis.contexts[0].function, variant);
  }
}

void SourcePolicies::finish(std::vector<Body>& bodies) {
  std::map<uint32_t, std::vector<Body::Edit>> edits;
  for (const auto& [place, decision] : decisions_) {
    if (!decision.reported) record(decision, place.first, "");
    edits[place.first].push_back(
        {place.second, decision.entry.applied ? requests(decision.entry.requested) : 0});
  }
  std::set<uint32_t> changed;
  for (Body& body : bodies) {
    const auto own = edits.find(body.function);
    if (own == edits.end()) continue;
    body.edits.insert(body.edits.end(), own->second.begin(), own->second.end());
    std::ranges::sort(body.edits);
    if (!body.clone) changed.insert(body.function);
  }
  for (auto& [function, own] : edits)
    if (!changed.contains(function))
      bodies.push_back({function, false, setting_.program.functions[function].symbol, std::move(own)});
}

}  // namespace cp::policy
