// Which accesses of a warp's lanes must keep their order, for the targets that do not run lanes in step.
#pragma once

namespace cp::clang::lane_order {

using Effects = unsigned;  // Any of these four bits.
inline constexpr Effects reads = 1;
inline constexpr Effects writes = 2;
inline constexpr Effects reads_volatile = 4;
inline constexpr Effects writes_volatile = 8;

// The earlier effects of other lanes that must be over before an instruction with these starts.
constexpr Effects conflicts_of(Effects effects) {
  return (effects & reads ? writes_volatile : 0) | (effects & writes ? reads_volatile | writes_volatile : 0) |
         (effects & reads_volatile ? writes | writes_volatile : 0) | (effects & writes_volatile ? ~0U : 0);
}

}  // namespace cp::clang::lane_order
