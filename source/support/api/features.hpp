// Sets of cp_feature_t.
#pragma once

#include <cp/cp.h>

#include <bit>

namespace cp {

using Features = uint64_t;

template <class... Feature>
constexpr Features bit(Feature... features) {
  return ((Features{1} << features) | ...);
}

constexpr cp_feature_t first_feature(Features features) {
  return static_cast<cp_feature_t>(std::countr_zero(features));
}

}  // namespace cp
