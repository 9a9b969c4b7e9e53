// Copies and fills, of any size, pattern and memory, from the driver's narrower ones.
#pragma once

#include "level_zero/runtime.hpp"
#include "runtime/queue/queue.hpp"

namespace cp::level_zero {

class Transfers {
 public:
  Transfers(Runtime& runtime, runtime::Memory& memory, List& list)
      : runtime_(runtime), memory_(memory), list_(list) {}

  void copy(const runtime::Rows& to, const runtime::Rows& from);
  void fill(const runtime::Rows& to, std::string_view pattern);

 private:
  // Who can read and write the memory: the queue's device if it can, or else the memory's own. Null is the
  // host.
  const Device* carrier_of(const void* memory) const;
  void copy_now(const Device* carrier, const runtime::Rows& to, const runtime::Rows& from);
  void copy_in_stages(const runtime::Rows& to, const Device* writer, const runtime::Rows& from,
                      const Device* reader);
  void fill_row(char* start, size_t size, std::string_view pattern);

  Runtime& runtime_;
  runtime::Memory& memory_;
  List& list_;
  std::mutex staging_mutex_;
  std::shared_ptr<char> staging_;  // In use only while a call waits.
};

}  // namespace cp::level_zero
