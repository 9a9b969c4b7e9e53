#include "policy/syntax/ranges.hpp"

#include <algorithm>
#include <map>

#include "policy/syntax/names.hpp"
#include "support/error.hpp"

namespace cp::policy {

BlockRange parse_range(std::string_view text) {
  text = trim(text);
  const std::string lower = lower_case(text);
  if (lower.find(',', lower.find("block")) != lower.npos)
    fail(CP_RESULT_ERROR_INVALID_POLICY,
         "flags go before the range, as in 'stream,best_effort for 8 blocks'");
  const size_t unit = std::min(lower.find("block"), lower.size());
  const std::string_view sizes = trim(text.substr(0, unit));
  const size_t dots = sizes.find("..");
  const std::string_view first = trim(sizes.substr(0, dots));
  const std::string_view last = dots == sizes.npos ? first : trim(sizes.substr(dots + 2));
  const auto min = first.empty() ? 0 : parse_number(first);
  const auto max = last.empty() ? UINT64_MAX : parse_number(last);
  if (!min || !max || (first.empty() && last.empty()) ||
      !is_one_of(lower.substr(unit), {"blocks", "block"})) {
    fail(CP_RESULT_ERROR_INVALID_POLICY, "'", trim(cat("for ", text)),
         "' is no range of launches; write 'for 64..4096 blocks', 'for 64.. blocks' or 'for ..4096 blocks'");
  }
  if (*max < std::max<uint64_t>(*min, 1))
    fail(CP_RESULT_ERROR_INVALID_POLICY, "no launch has ", sizes, " blocks");
  return {*min, *max};
}

std::string to_string(const BlockRange& range) {
  if (range.min == range.max) return cat(range.min, range.min == 1 ? " block" : " blocks");
  return cat(range.min == 0 ? "" : cat(range.min), "..", range.max == UINT64_MAX ? "" : cat(range.max),
             " blocks");
}

BlockRange stretch_around(uint64_t blocks, std::span<const BlockRange> ranges) {
  BlockRange stretch;
  for (const BlockRange& range : ranges) {
    if (range.max < blocks) {
      stretch.min = std::max(stretch.min, range.max + 1);
    } else if (blocks < range.min) {
      stretch.max = std::min(stretch.max, range.min - 1);
    } else {
      stretch = {std::max(stretch.min, range.min), std::min(stretch.max, range.max)};
    }
  }
  return stretch;
}

std::string range_variant(std::string_view variant, const BlockRange& range) {
  if (!range.limited()) return std::string(variant);
  return cat(variant, variant.empty() ? "" : "_", range_mark, range.min, '_',
             range.max == UINT64_MAX ? "up" : cat(range.max));
}

std::pair<std::string_view, BlockRange> split_range(std::string_view name) {
  const size_t mark = name.rfind(range_mark);
  if (mark == name.npos) return {name, {}};
  const std::vector<std::string_view> sizes = split(name.substr(mark + range_mark.size()), '_');
  const std::string_view variant = name.substr(0, mark == 0 ? 0 : mark - 1);
  const BlockRange range{parse_number(sizes.front()).value_or(0),
                         parse_number(sizes.back()).value_or(UINT64_MAX)};
  if (range_variant(variant, range) != name) return {name, {}};
  return {variant, range};
}

std::vector<cp_launch_range_t> launch_ranges(std::span<const cp_kernel_info_t> kernels) {
  std::map<std::string, std::map<BlockRange, const char*>, std::less<>> clones;
  for (const cp_kernel_info_t& clone : kernels) {
    if (const auto [variant, range] = split_range(clone.variant); range.limited())
      clones[variant_symbol(split_variant(clone.symbol).first, variant)][range] = clone.symbol;
  }
  std::vector<cp_launch_range_t> ranges;
  for (const cp_kernel_info_t& kernel : kernels) {
    const auto own = clones.find(kernel.symbol);
    if (own == clones.end()) continue;
    for (const auto& [range, symbol] : own->second)
      ranges.push_back({kernel.symbol, range.min, range.max, symbol});
  }
  return ranges;
}

}  // namespace cp::policy
