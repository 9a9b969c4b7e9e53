// The solver's values: each is a set of alternatives, and each of those a signed sum of origins and an
// offset. Sums are kept because it often shows only later, or elsewhere, which summand is the pointer.
#pragma once

#include <map>
#include <tuple>

#include "policy/flow/origins.hpp"

namespace cp::policy::flow {

constexpr OriginId unknown_origin = 0;
constexpr OriginId shared_origin = 1;
constexpr OriginId foreign_origin = 2;

struct Sum {
  std::vector<std::pair<OriginId, int>> parts;  // Origin and factor, sorted. None: an integer.
  bool anchored = false;                        // Known to be a pointer.
  OriginId minuend = unknown_origin;            // The p of q + (p - r).

  bool subtracts() const;
  bool single() const { return parts.size() == 1 && parts[0].second > 0; }
  bool operator<(const Sum& other) const {
    return std::tie(parts, anchored, minuend) < std::tie(other.parts, other.anchored, other.minuend);
  }
};

using SumId = uint32_t;
constexpr SumId no_origin = 0;

struct Term {
  SumId sum = no_origin;
  Offset offset;
};
using Terms = std::vector<Term>;

// What the kernel's code shows about an origin.
struct Evidence {
  bool pointer = false;    // Declared or converted as one.
  bool accessed = false;   // An address on its own.
  bool number = false;     // Multiplied, or compared with a sign.
  bool scrambled = false;  // Went into an integer.
  bool exposed = false;    // Went into something unknown.

  bool is_pointer() const { return pointer || accessed; }
  bool is_integer() const { return number && !is_pointer(); }
};

// The origins and sums of one kernel.
class Algebra {
 public:
  Algebra();

  std::vector<Origin> origins;
  std::vector<Evidence> evidence;
  bool overflowed = false;  // Some sum or set outgrew its bound.

  // A fresh start that knows which origins proved to be pointers, and takes all that is added to those or
  // subtracted from them for an integer. That keeps sums small where a pointer moves by many untyped strides.
  Algebra decided() const;

  OriginId add_origin(Origin origin);
  OriginId root(Origin::Kind kind, uint32_t index);
  // What is loaded from `parent`; unknown_origin past the limit on depth.
  OriginId loaded(OriginId parent, Offset at);

  const Sum& sum(const Term& term) const { return sums_[term.sum]; }
  Term term(OriginId origin, bool anchored, Offset offset = {});
  Term anchor(Term term);
  Term add(Term left, Term right);
  Term subtract(Term left, Term right);

  // Adds an alternative, and tells whether that changed the set. Sets are bounded: past the bound, precision
  // is given up, but never an origin without a trace.
  bool include(Terms& terms, Term term);

  // Calls visit(origin, offset) for each object that `term` may point into.
  template <class Visit>
  void each_object(Term term, Visit visit) const {
    // By index, since `visit` may add sums.
    for (size_t part = 0; part < sum(term).parts.size(); ++part) {
      const auto [origin, factor] = sum(term).parts[part];
      if (factor > 0) visit(origin, sum(term).single() ? term.offset : Offset::any());
    }
  }

  // The summands that may be the pointer, given all the evidence.
  std::vector<OriginId> pointers(const Sum& sum) const;

  // Whether every pointer that `inner` stands for is one of `outer`'s.
  bool covers(OriginId outer, OriginId inner) const;

 private:
  SumId intern(Sum sum);
  SumId combine(SumId left, SumId right, int sign);
  bool only_integers(const Sum& sum) const;
  bool same_table(OriginId one, OriginId other) const;
  void cancel(OriginId subtracted, OriginId minuend, std::vector<OriginId>& added) const;

  std::vector<bool> decided_;  // Empty except in a second attempt.
  std::vector<Sum> sums_;
  std::map<Sum, SumId> sum_ids_;
  std::vector<SumId> singles_;  // Two for each origin: plain and anchored.
  std::map<std::tuple<Origin::Kind, uint32_t, Offset>, OriginId> origin_ids_;
};

}  // namespace cp::policy::flow
