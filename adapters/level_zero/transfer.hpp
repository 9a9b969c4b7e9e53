// Copies and fills, of any size, pattern and memory, from the driver's narrower ones.
#pragma once

#include "core/queue.hpp"
#include "level_zero/runtime.hpp"

namespace cp::level_zero {

class Transfers {
 public:
  Transfers(Runtime& runtime, core::Memory& memory, List& list)
      : runtime_(runtime), memory_(memory), list_(list) {}

  void copy(const core::Rows& to, const core::Rows& from);
  void fill(const core::Rows& to, std::string_view pattern);

 private:
  // Who can read and write the memory: the queue's device if it can, or else the memory's own. Null is the
  // host.
  const Device* carrier_of(const void* memory) const;
  void copy_now(const Device* carrier, const core::Rows& to, const core::Rows& from);
  void copy_in_stages(const core::Rows& to, const Device* writer, const core::Rows& from,
                      const Device* reader);
  void fill_row(char* start, size_t size, std::string_view pattern);

  Runtime& runtime_;
  core::Memory& memory_;
  List& list_;
  std::mutex staging_mutex_;
  std::shared_ptr<char> staging_;  // In use only while a call waits.
};

}  // namespace cp::level_zero
