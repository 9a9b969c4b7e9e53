// The table of ranges, and the commands that write them.
#include "stand_in/memory.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <map>
#include <vector>

#include "shared_file.hpp"
#include "stand_in/graphs.hpp"
#include "stand_in/sharing.hpp"

namespace stand_in {
namespace {

using Kind = Range::Kind;

std::mutex ranges_mutex;
std::array<size_t, most_devices> used_bytes;

std::map<const char*, Range>& ranges() {
  static auto& all = *new std::map<const char*, Range>;
  return all;
}

// The range that the pointer is in, or nothing for pageable memory. The bytes may not leave an allocation.
std::optional<Range> checked_range(const void* pointer, size_t size) {
  const auto range = range_at(pointer);
  rule(!range ||
           size <= static_cast<size_t>(range->start + range->size - static_cast<const char*>(pointer)) ||
           range->kind == Kind::registered,
       error::invalid_value, "a range leaves its allocation");
  return range;
}

}  // namespace

void add_range(const Range& range) {
  const std::scoped_lock lock(ranges_mutex);
  const auto next = ranges().lower_bound(range.start);
  expect(next == ranges().end() || next->first >= range.start + range.size, error::already_registered);
  expect(next == ranges().begin() || std::prev(next)->first + std::prev(next)->second.size <= range.start,
         error::already_registered);
  ranges().emplace(range.start, range);
  if (range.kind == Kind::device) used_bytes.at(range.device) += range.size;
}

Range take_range(void* start, std::initializer_list<Kind> kinds) {
  const std::scoped_lock lock(ranges_mutex);
  const auto found = ranges().find(static_cast<char*>(start));
  rule(found != ranges().end() && std::ranges::count(kinds, found->second.kind), error::invalid_value,
       "memory was given back twice, or by the wrong call");
  const Range range = ranges().extract(found).mapped();
  if (range.kind == Kind::device) used_bytes.at(range.device) -= range.size;
  return range;
}

std::optional<Range> range_at(const void* pointer) {
  const std::scoped_lock lock(ranges_mutex);
  const auto next = ranges().upper_bound(static_cast<const char*>(pointer));
  if (next == ranges().begin()) return std::nullopt;
  const Range& range = std::prev(next)->second;
  return pointer < range.start + range.size ? std::optional(range) : std::nullopt;
}

size_t range_count() {
  const std::scoped_lock lock(ranges_mutex);
  return ranges().size();
}

size_t free_bytes(int device) {
  const std::scoped_lock lock(ranges_mutex);
  return device_bytes - std::min(device_bytes, used_bytes.at(device));
}

void* allocate(size_t size, Kind kind, int device) {
  require_relaxed();
  void* start = nullptr;
  expect(size <= free_bytes(device) && posix_memalign(&start, 256, size) == 0, error::out_of_memory);
  std::memset(start, 0xCD, size);  // So that nothing comes to rely on zeros.
  add_range({static_cast<char*>(start), size, kind, device});
  return start;
}

void* allocate_exportable(size_t size, int device, bool uncached) {
  require_relaxed();
  expect(size <= free_bytes(device), error::out_of_memory);
  const int file = make_shared_file(size);
  char* const start = map_shared_file(file, size);
  expect(start, error::out_of_memory);
  add_range({start, size, Kind::device, device, file, uncached});
  return start;
}

void release(void* start, std::initializer_list<Kind> kinds) {
  require_relaxed();
  if (const auto range = range_at(start)) wait_for_device(range->device);
  const Range range = take_range(start, kinds);
  if (range.kind == Kind::registered) return;
  if (range.file < 0 && range.kind != Kind::imported) return std::free(start);
  munmap(start, range.size);
  if (range.file >= 0) close(range.file);
}

void require_managed(const void* pointer, size_t size) {
  const auto range = checked_range(pointer, size);
  rule(range && range->kind == Kind::managed && size != 0, error::invalid_value, "the memory is not managed");
}

Stream::Node fill_node(void* start, unsigned word, unsigned word_size, size_t count) {
  rule(checked_range(start, count * word_size) && reinterpret_cast<uintptr_t>(start) % word_size == 0,
       error::invalid_value, "a fill of pageable or unaligned memory");
  return [=](Stream& on) {
    require_reach(on.device, start);
    on.enqueue([=] {
      if (word_size == 1) std::memset(start, static_cast<int>(word), count);
      if (word_size == 2) std::fill_n(static_cast<uint16_t*>(start), count, word);
      if (word_size == 4) std::fill_n(static_cast<uint32_t*>(start), count, word);
    });
  };
}

Stream::Node copy_node(const Copy& copy) {
  rule(copy.width && copy.height && copy.width <= std::min(copy.to_pitch, copy.from_pitch),
       error::invalid_value, "a copy is empty, or its rows overlap");
  return [copy](Stream& stream) {
    // The drivers stage a single row themselves.
    if (copy.height > 1) {
      require_reach(stream.device, copy.to);
      require_reach(stream.device, copy.from);
    }
    const size_t span = (copy.height - 1) * copy.from_pitch + copy.width;
    const bool waits = !checked_range(copy.to, (copy.height - 1) * copy.to_pitch + copy.width);
    const bool stages = !checked_range(copy.from, span) && !waits;
    const auto* source = static_cast<const char*>(copy.from);
    stream.enqueue([=, staged = std::vector(source, source + (stages ? span : 0))] {
      for (size_t y = 0; y < copy.height; ++y)
        std::memmove(static_cast<char*>(copy.to) + y * copy.to_pitch,
                     (stages ? staged.data() : source) + y * copy.from_pitch, copy.width);
    });
    if (waits) stream.wait();
  };
}

}  // namespace stand_in
