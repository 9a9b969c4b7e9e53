#include "policy/assignment.hpp"

#include <algorithm>

#include "policy/syntax/names.hpp"
#include "support/error.hpp"

namespace cp::policy {
namespace {

cp_access_flags_t flags_for(const Policy& policy, const flow::Access& access) {
  const cp_access_flags_t load = requests(policy.load) ? policy.load : 0;
  const cp_access_flags_t store = requests(policy.store) ? policy.store : 0;
  if (access.form == flow::Access::Form::opaque) return both_sides(load, store);
  if (access.kind == CP_ACCESS_KIND_ATOMIC) return store ? store : load;
  return access.kind == CP_ACCESS_KIND_LOAD ? load : store;
}

// A rule reaches an access that it has flags for. `none` reaches all.
bool reaches(const Policy& policy, const flow::Access& access) {
  return flags_for(policy, access) != 0 || requests(policy.load | policy.store) == 0;
}

bool changes(const Rewrite& rewrite) {
  return rewrite.outcome == CP_OUTCOME_APPLIED || rewrite.outcome == CP_OUTCOME_APPROXIMATED;
}

}  // namespace

void Refusals::add(cp_result_t code, const std::string& message) {
  auto& [first, count] = first_[code];
  if (count++ == 0) first = message;
}

void Refusals::raise() const {
  for (const cp_result_t code :
       {CP_RESULT_ERROR_INVALID_POLICY, CP_RESULT_ERROR_UNSUPPORTED, CP_RESULT_ERROR_POLICY_REFUSED}) {
    const auto found = first_.find(code);
    if (found == first_.end()) continue;
    const auto& [message, count] = found->second;
    fail(code, message, count > 1 ? cat(" (and ", count - 1, " more)") : "");
  }
}

Assignment::Assignment(const Setting& setting, const flow::Analysis& analysis, std::vector<Binding*> bindings,
                       std::string_view variant)
    : setting_(setting),
      analysis_(analysis),
      kernel_(setting.program.functions[analysis.contexts[0].function]),
      bindings_(std::move(bindings)),
      variant_(variant),
      claims_(analysis.origins.size()),
      exposed_(claims_through(analysis.exposed)),
      escaped_(claims_through(analysis.escaped)) {}

std::string Assignment::operand_name(const Binding& binding, Path path) const {
  // All the entries of a table are one operand to a rule that names them together.
  path.steps = binding.rule->path.steps;
  return to_string(binding.rule->path.root == Path::Root::name ? *by_name(kernel_, path) : path);
}

const std::vector<Assignment::Claim>& Assignment::claims_on(flow::OriginId origin) {
  std::optional<std::vector<Claim>>& claims = claims_[origin];
  if (claims) return *claims;
  claims.emplace();
  bool open = true;
  for (Binding* binding : bindings_) {
    const Pattern::Match match = binding->pattern.match(analysis_, origin);
    if (match == Pattern::Match::no) continue;
    const bool certain = match == Pattern::Match::yes;
    claims->push_back(
        {binding, certain, open, operand_name(*binding, path_of(setting_.program, analysis_, origin))});
    open &= !certain;
  }
  return *claims;
}

std::vector<Assignment::Claim> Assignment::claims_through(const std::vector<flow::OriginId>& origins) const {
  std::vector<Claim> claims;
  for (Binding* binding : bindings_) {
    const auto origin = std::ranges::find_if(
        origins, [&](flow::OriginId id) { return binding->pattern.passes_through(analysis_, id); });
    if (origin == origins.end()) continue;
    const bool wins = std::ranges::none_of(
        claims, [&](const Claim& earlier) { return earlier.binding->pattern.same_as(binding->pattern); });
    claims.push_back(
        {binding, false, wins, operand_name(*binding, path_of(setting_.program, analysis_, *origin))});
  }
  return claims;
}

// Adds the wishes of one origin's claims. Returns what that origin asks for, and clears `agreed` if that
// depends on which entry of a table it is.
cp_access_flags_t Assignment::collect(const std::vector<Claim>& claims, const flow::Access& access,
                                      bool& agreed) {
  cp_access_flags_t certain = 0;
  for (const Claim& claim : claims) {
    const Policy& policy = claim.binding->rule->policy;
    const cp_access_flags_t flags = flags_for(policy, access);
    claim.binding->reached |= reaches(policy, access);
    if (!claim.wins) continue;
    if (claim.certain) certain = requests(flags);
    const auto same = [&](const Wish& wish) { return wish.claim->operand == claim.operand; };
    if (flags != 0 && std::ranges::none_of(wishes_, same)) wishes_.push_back({&claim, flags});
  }
  for (const Claim& claim : claims)
    if (claim.wins) agreed &= requests(flags_for(claim.binding->rule->policy, access)) == certain;
  return certain;
}

Rewrite Assignment::doubt(const flow::Access& access, const flow::Attribution& found) const {
  Rewrite rewrite{.outcome = CP_OUTCOME_UNTRACEABLE, .refusal = CP_RESULT_ERROR_POLICY_REFUSED};
  if (found.untraceable) {
    rewrite.reason = access.form == flow::Access::Form::opaque
                         ? "the operand may reach code that cannot be analysed"
                         : "its address cannot be traced, and may be the operand's";
    return rewrite;
  }
  std::set<std::string> names;
  for (const flow::OriginId origin : found.origins)
    names.insert(to_string(path_of(setting_.program, analysis_, origin)));
  rewrite.outcome = CP_OUTCOME_AMBIGUOUS;
  rewrite.reason = cat("it may touch ", names.size() == 1 && !found.elsewhere ? "any of " : "operand ",
                       join(names, " or "), found.elsewhere ? " or memory that is no operand" : "",
                       ", which do not share one policy");
  return rewrite;
}

// A tensor map that the kernel builds has two names: the pointer that it is made from, and the memory that it
// lies in. A rule for the first wins.
bool Assignment::is_named_by_map(const flow::Access& access, const flow::Attribution& found) {
  bool named = false;
  for (const flow::OriginId map : found.maps) {
    for (const Claim& claim : claims_on(map)) {
      named = true;
      claim.binding->reached |= reaches(claim.binding->rule->policy, access);
    }
  }
  return named && std::ranges::all_of(found.origins, [&](flow::OriginId origin) {
           return std::ranges::count(found.maps, origin) || claims_on(origin).empty();
         });
}

cp_access_flags_t Assignment::assign(uint32_t function, uint32_t index, const flow::Attribution& found) {
  const flow::Access& access = setting_.program.functions[function].accesses[index];
  wishes_.clear();
  bool agreed = !found.untraceable && !found.elsewhere;
  std::optional<cp_access_flags_t> common;
  for (const flow::OriginId origin : found.origins) {
    const cp_access_flags_t flags = collect(claims_on(origin), access, agreed);
    agreed &= common.value_or(flags) == flags;
    common = flags;
  }
  const bool opaque = access.form == flow::Access::Form::opaque;
  if (found.untraceable) collect(opaque ? exposed_ : escaped_, access, agreed);
  if (wishes_.empty()) return 0;

  if (access.ordered) {
    const char* what = access.kind == CP_ACCESS_KIND_ATOMIC ? "an atomic" : "an ordered or volatile";
    record(function, index,
           {.outcome = CP_OUTCOME_PRESERVED, .reason = cat(what, " access stays as written")}, false);
    return 0;
  }
  bool lenient = true;
  cp_access_flags_t coherence = 0;
  for (const Wish& wish : wishes_) {
    lenient &= (wish.flags & CP_ACCESS_BEST_EFFORT) != 0;
    coherence |= wish.flags & CP_ACCESS_VOLATILE;
  }
  if (access.requested) {
    const bool weaker = coherence & ~access.requested;
    record(function, index,
           {.outcome = weaker ? CP_OUTCOME_UNSUPPORTED : CP_OUTCOME_PRESERVED,
            .reason = cat("the source gives it '", flags_to_string(access.requested), "'",
                          weaker ? ", without volatile" : ""),
            .refusal = CP_RESULT_ERROR_POLICY_REFUSED},
           weaker);
    return 0;
  }
  cp_access_flags_t flags = agreed ? *common : 0;
  Rewrite rewrite = agreed ? setting_.target.rewrite(function, access, flags) : doubt(access, found);
  if (!agreed && lenient && coherence && !opaque) {
    // best_effort never weakens volatile, and more coherence harms no other operand.
    if (Rewrite strong = setting_.target.rewrite(function, access, coherence); changes(strong)) {
      flags = coherence;
      rewrite = {CP_OUTCOME_APPROXIMATED, strong.applied, std::move(strong.after), std::move(rewrite.reason)};
    }
  }
  const bool refused = rewrite.outcome != CP_OUTCOME_APPLIED && rewrite.outcome != CP_OUTCOME_PRESERVED &&
                       (!lenient || (coherence & ~rewrite.applied));
  if (refused && changes(rewrite))
    rewrite = {.outcome = CP_OUTCOME_UNSUPPORTED, .reason = rewrite.reason, .refusal = rewrite.refusal};
  record(function, index, rewrite, refused);
  return changes(rewrite) ? flags : 0;
}

void Assignment::record(uint32_t function, uint32_t index, const Rewrite& rewrite, bool refused) {
  const flow::Function& code = setting_.program.functions[function];
  const flow::Access& access = code.accesses[index];
  const std::string kernel(split_variant(kernel_.symbol).first);
  for (const auto& [claim, flags] : wishes_) {
    if (!code.kernel && !recorded_.emplace(function, index, claim->operand, rewrite.outcome).second) continue;
    const Entry& entry = setting_.report.entries.emplace_back(
        Entry{kernel, std::string(variant_), claim->operand, access.kind, rewrite.outcome, flags,
              rewrite.applied, setting_.target.location(function, access),
              setting_.target.text(function, access), rewrite.after, rewrite.reason});
    const bool lenient = (flags & CP_ACCESS_BEST_EFFORT) != 0;
    const bool coherent = (flags & CP_ACCESS_VOLATILE) != 0;
    if (!refused || (lenient && !coherent)) continue;
    const Rule& rule = *claim->binding->rule;
    setting_.refusals.add(rewrite.refusal,
                          cat(rule.source, rule.source.empty() ? "" : ": ", "kernel '", display_name(kernel),
                              "' cannot take '", flags_to_string(requests(flags)), "' on operand ",
                              claim->operand, " for ", setting_.target.name(), ": at ", entry.location, ", `",
                              entry.before, "` is ", to_string(rewrite.outcome), ": ", rewrite.reason,
                              coherent ? "" : "; add best_effort to build it all the same"));
  }
}

std::vector<std::vector<Body::Edit>> Assignment::run() {
  std::vector<std::vector<Body::Edit>> edits;
  for (const flow::Context& context : analysis_.contexts) {
    std::vector<Body::Edit>& own = edits.emplace_back();
    for (uint32_t index = 0; index < context.accesses.size(); ++index) {
      const flow::Attribution& found = context.accesses[index];
      const flow::Access& access = setting_.program.functions[context.function].accesses[index];
      const cp_access_flags_t flags = is_named_by_map(access, found)
                                          ? assign(context.function, index, {found.maps})
                                          : assign(context.function, index, found);
      if (flags) own.push_back({index, flags});
    }
  }
  return edits;
}

}  // namespace cp::policy
