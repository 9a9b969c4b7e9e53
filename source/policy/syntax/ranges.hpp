// Ranges of launch sizes, as in `for 64..4096 blocks`, and the clones of a kernel that serve them.
#pragma once

#include <cp/cp.h>

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cp::policy {

// The launches with `min` to `max` blocks, both included. By default, all launches.
struct BlockRange {
  uint64_t min = 0;
  uint64_t max = UINT64_MAX;

  bool holds(uint64_t blocks) const { return min <= blocks && blocks <= max; }
  bool limited() const { return *this != BlockRange{}; }
  auto operator<=>(const BlockRange&) const = default;
};

// Parses what follows the `for`: "64..4096 blocks". Fails with INVALID_POLICY.
BlockRange parse_range(std::string_view text);
std::string to_string(const BlockRange& range);

// The widest range around `blocks` in which none of `ranges` begins or ends.
BlockRange stretch_around(uint64_t blocks, std::span<const BlockRange> ranges);

// A range's clone is a variant whose name states the range, so a binary needs nothing else to be launched
// rightly. `variant` is empty for the kernel itself. An unlimited range leaves the name as it is.
constexpr std::string_view range_mark = "cp_blocks_";
std::string range_variant(std::string_view variant, const BlockRange& range);
// The way back: {variant, range}.
std::pair<std::string_view, BlockRange> split_range(std::string_view name);

// The ranges that have a clone among `kernels`, by kernel and then rising. They point into `kernels`'
// strings.
std::vector<cp_launch_range_t> launch_ranges(std::span<const cp_kernel_info_t> kernels);

}  // namespace cp::policy
