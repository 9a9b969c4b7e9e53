// The tensor maps that a function builds, and the pointers that it makes them from.
//
// A kernel sets a map's address with tensormap.replace, either where the map lies or in a draft in shared
// memory, which tensormap.cp_fenceproxy then copies into place.
#pragma once

#include <map>
#include <set>

#include "policy/ptx/values.hpp"

namespace cp::policy::ptx {

class TensorMaps {
 public:
  // Lists the maps in `graph`.
  TensorMaps(const Code& code, Values& values, flow::Function& graph);

  // The pointer that the map at this address was made from. integer_node unless the function surely built it.
  flow::Value tensor_of(const Atom& address);

 private:
  // An address as a register or name, and a constant offset.
  using Place = std::tuple<Atom::Kind, uint32_t, std::string_view, int64_t>;

  Place place_of(const Atom& address) const;
  bool is_fixed(const Atom& address) const;
  void add(uint32_t at, flow::Value tensor, bool sure);

  const Code& code_;
  Values& values_;
  flow::Function& graph_;
  std::map<Place, flow::Value> built_;
  std::set<Place> unsure_;  // Those of `built_` that may hold another map too.
};

}  // namespace cp::policy::ptx
