// Blocks that were freed while work was in flight, each with the moment after which nothing uses it. The
// context's Memory locks this.
#pragma once

#include <set>
#include <tuple>

#include "runtime/memory/pool.hpp"
#include "runtime/queue/in_flight.hpp"

namespace cp::runtime {

class PendingBlocks {
 public:
  using Moment = InFlight::Moment;

  // The earliest and latest moment of any block; 0 if there is no block.
  Moment oldest() const { return by_moment_.empty() ? 0 : by_moment_.begin()->first; }
  Moment newest() const { return by_moment_.empty() ? 0 : by_moment_.rbegin()->first; }

  // If this fails, nothing has changed.
  void add(Block& block, Moment moment) {
    const auto added = by_moment_.emplace(moment, &block).first;
    try {
      if (block.pooled && block.kind == CP_MEMORY_KIND_DEVICE) by_size_.insert(size_key(block, moment));
    } catch (...) {
      by_moment_.erase(added);
      throw;
    }
  }

  // The next two remove and return a block whose moment is `passed` or earlier, or null if there is none.
  Block* take_oldest(Moment passed) {
    if (by_moment_.empty() || oldest() > passed) return nullptr;
    return take(*by_moment_.begin()->second, oldest());
  }
  // Takes only pooled device memory of exactly this size.
  Block* take_sized(uint32_t device, size_t size, Moment passed) {
    const auto found = by_size_.lower_bound({device, size, 0, nullptr});
    if (found == by_size_.end() || *found >= SizeKey{device, size, passed + 1, nullptr}) return nullptr;
    return take(*std::get<Block*>(*found), std::get<2>(*found));
  }

 private:
  using SizeKey = std::tuple<uint32_t, size_t, Moment, Block*>;
  static SizeKey size_key(Block& block, Moment moment) { return {*block.device, block.size, moment, &block}; }

  Block* take(Block& block, Moment moment) {
    by_size_.erase(size_key(block, moment));
    by_moment_.erase({moment, &block});
    return &block;
  }

  std::set<std::pair<Moment, Block*>> by_moment_;
  std::set<SizeKey> by_size_;
};

}  // namespace cp::runtime
