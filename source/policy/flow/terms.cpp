#include "policy/flow/terms.hpp"

#include <algorithm>

namespace cp::policy::flow {
namespace {

constexpr uint8_t most_loads = 4;
constexpr size_t most_parts = 6;
constexpr size_t most_compound_terms = 16;
constexpr size_t most_terms = 64;

// Keeps the origins that pass the test, unless none does.
template <class Test>
bool prefer(std::vector<OriginId>& origins, Test test) {
  if (std::ranges::none_of(origins, test)) return false;
  std::erase_if(origins, [&](OriginId origin) { return !test(origin); });
  return true;
}

}  // namespace

bool Sum::subtracts() const {
  return std::ranges::any_of(parts, [](const auto& part) { return part.second < 0; });
}

Algebra::Algebra() : sums_(1) {
  for (const auto kind : {Origin::Kind::unknown, Origin::Kind::shared, Origin::Kind::foreign})
    add_origin({kind});
}

Algebra Algebra::decided() const {
  Algebra fresh;
  fresh.origins = origins;
  fresh.origin_ids_ = origin_ids_;
  fresh.evidence.resize(origins.size());
  fresh.singles_.resize(singles_.size(), no_origin);
  for (OriginId origin = 0; origin < origins.size(); ++origin)
    fresh.decided_.push_back(origin != unknown_origin && evidence[origin].is_pointer());
  return fresh;
}

OriginId Algebra::add_origin(Origin origin) {
  origins.push_back(origin);
  evidence.emplace_back();
  singles_.resize(2 * origins.size(), no_origin);
  return static_cast<OriginId>(origins.size() - 1);
}

OriginId Algebra::root(Origin::Kind kind, uint32_t index) {
  const auto [place, added] = origin_ids_.try_emplace({kind, index, Offset{}});
  if (added) place->second = add_origin({kind, 0, index});
  return place->second;
}

OriginId Algebra::loaded(OriginId parent, Offset at) {
  const uint8_t depth = origins[parent].depth;
  if (depth == most_loads) {
    evidence[parent].scrambled = true;
    return unknown_origin;
  }
  const auto [place, added] = origin_ids_.try_emplace({Origin::Kind::loaded, parent, at});
  if (added) place->second = add_origin({Origin::Kind::loaded, static_cast<uint8_t>(depth + 1), parent, at});
  return place->second;
}

Term Algebra::term(OriginId origin, bool anchored, Offset offset) {
  anchored |= origin < decided_.size() && decided_[origin];
  SumId& id = singles_[2 * origin + (anchored ? 1 : 0)];
  if (id == no_origin) {
    id = static_cast<SumId>(sums_.size());
    sums_.push_back({{{origin, 1}}, anchored});
    evidence[origin].pointer |= anchored;
  }
  return {id, offset};
}

SumId Algebra::intern(Sum sum) {
  if (sum.parts.empty()) return no_origin;
  if (sum.parts.size() == 1 && sum.parts[0].second == 1) return term(sum.parts[0].first, sum.anchored).sum;
  const auto [place, added] = sum_ids_.try_emplace(sum, static_cast<SumId>(sums_.size()));
  if (added) sums_.push_back(std::move(sum));
  return place->second;
}

Term Algebra::anchor(Term term) {
  if (term.sum == no_origin || sum(term).anchored) return term;
  Sum anchored = sum(term);
  anchored.anchored = true;
  return {intern(std::move(anchored)), term.offset};
}

SumId Algebra::combine(SumId left_id, SumId right_id, int sign) {
  const Sum& left = sums_[left_id];
  const Sum& right = sums_[right_id];
  Sum result{left.parts, left.anchored || (sign > 0 && right.anchored),
             std::max(left.minuend, right.minuend)};
  if (sign < 0 && left.single()) result.minuend = left.parts[0].first;
  // A loop adds an integer any number of times, but two pointers are added only to take one away again.
  const int most = left.anchored && right.anchored ? 2 : 1;
  for (const auto& [origin, factor] : right.parts) {
    const auto place = std::ranges::lower_bound(result.parts, std::pair(origin, INT32_MIN));
    if (place == result.parts.end() || place->first != origin) {
      result.parts.emplace(place, origin, sign * factor);
      continue;
    }
    place->second = std::clamp(place->second + sign * factor, -1, most);
    if (place->second == 0) {
      result.parts.erase(place);
      result.anchored = false;
    }
  }
  if (result.parts.size() > most_parts) {
    overflowed = true;
    std::erase_if(result.parts, [&](const auto& part) {
      Evidence& known = evidence[part.first];
      known.scrambled = true;
      return !known.pointer;
    });
    if (result.parts.size() > most_parts) return term(unknown_origin, false).sum;
    result.anchored = false;
  }
  if (!result.subtracts()) result.minuend = unknown_origin;
  return intern(std::move(result));
}

bool Algebra::only_integers(const Sum& sum) const {
  const auto is_pointer = [&](const auto& part) { return evidence[part.first].pointer; };
  return !decided_.empty() && !sum.anchored && std::ranges::none_of(sum.parts, is_pointer);
}

Term Algebra::add(Term left, Term right) {
  if (left.sum == no_origin || right.sum == no_origin)
    return {std::max(left.sum, right.sum), left.offset + right.offset};
  const Sum& one = sum(left);
  const Sum& other = sum(right);
  if (one.anchored != other.anchored &&
      (only_integers(one.anchored ? other : one) || (!one.subtracts() && !other.subtracts())))
    return {one.anchored ? left.sum : right.sum, Offset::any()};
  return {combine(left.sum, right.sum, 1), Offset::any()};
}

Term Algebra::subtract(Term left, Term right) {
  if (right.sum == no_origin) return {left.sum, left.offset + -right.offset};
  if (sum(left).anchored && only_integers(sum(right))) return {left.sum, Offset::any()};
  return {combine(left.sum, right.sum, -1), Offset::any()};
}

bool Algebra::include(Terms& terms, Term term) {
  for (Term& known : terms) {
    if (known.sum != term.sum) continue;
    if (known.offset == term.offset) return false;
    const Offset before = known.offset;
    known.offset = before.join(term.offset);
    return known.offset != before;
  }
  if (terms.size() >= most_compound_terms && term.sum != no_origin) {
    if (!sum(term).single()) {
      overflowed = true;
      bool changed = false;
      bool any = false;
      each_object(term, [&](OriginId origin, Offset offset) {
        any = true;
        changed |= include(terms, this->term(origin, false, offset));
      });
      return any ? changed : include(terms, {no_origin, Offset::any()});
    }
    if (const OriginId origin = sum(term).parts[0].first;
        terms.size() >= most_terms && origin != unknown_origin) {
      evidence[origin].scrambled = true;
      return include(terms, this->term(unknown_origin, false));
    }
  }
  terms.push_back(term);
  return true;
}

bool Algebra::covers(OriginId outer, OriginId inner) const {
  for (; outer != inner; outer = origins[outer].index, inner = origins[inner].index) {
    if (origins[outer].kind != Origin::Kind::loaded || origins[inner].kind != Origin::Kind::loaded ||
        !origins[outer].at.covers(origins[inner].at))
      return false;
  }
  return true;
}

bool Algebra::same_table(OriginId one, OriginId other) const {
  const Origin& a = origins[one];
  const Origin& b = origins[other];
  // The fields of a struct passed by value have no more in common than two parameters.
  return a.kind == Origin::Kind::loaded && b.kind == a.kind && a.index == b.index &&
         (origins[a.index].kind != Origin::Kind::aggregate || a.at.overlaps(b.at));
}

// In q + (p - r), decides whether r takes away q (both are bases of a heap) or p (the difference is a
// length).
void Algebra::cancel(OriginId subtracted, OriginId minuend, std::vector<OriginId>& added) const {
  if (added.size() < 2) return;
  if (prefer(added, [&](OriginId origin) { return !same_table(origin, subtracted); }) && added.size() < 2)
    return;
  const Evidence& taken = evidence[subtracted];
  if (taken.is_integer() || std::ranges::find(added, minuend) == added.end()) return;
  if (taken.accessed) {
    std::erase(added, minuend);
    return;
  }
  if (prefer(added, [&](OriginId origin) { return evidence[origin].accessed; })) return;
  prefer(added, [&](OriginId origin) { return !evidence[origin].is_integer(); });
  prefer(added, [&](OriginId origin) { return evidence[origin].pointer; });
  prefer(added, [&](OriginId origin) { return origin == minuend; });
}

std::vector<OriginId> Algebra::pointers(const Sum& sum) const {
  std::vector<OriginId> added;
  for (const auto& [origin, factor] : sum.parts)
    if (factor > 0) added.push_back(origin);
  for (const auto& [origin, factor] : sum.parts)
    if (factor < 0) cancel(origin, sum.minuend, added);
  if (!prefer(added,
              [&](OriginId origin) { return origin != unknown_origin && evidence[origin].is_pointer(); }))
    prefer(added, [&](OriginId origin) { return !evidence[origin].is_integer(); });
  return added;
}

}  // namespace cp::policy::flow
