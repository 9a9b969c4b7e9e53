// The memory of a stand-in driver, which is all the host's, and its fills and copies.
#pragma once

#include <optional>

#include "stand_in/streams.hpp"

namespace stand_in {

// How much memory each device has.
inline constexpr size_t device_bytes = size_t{1} << 30;

// Memory that the driver knows of. All other memory is pageable.
struct Range {
  enum class Kind { device, variable, imported, pinned, registered, managed };
  char* start;
  size_t size;
  Kind kind;
  int device;
  int file = -1;  // What exportable memory is a mapping of.
  bool uncached = false;

  bool on_device() const { return kind == Kind::device || kind == Kind::variable || kind == Kind::imported; }
};

// One table holds the ranges of all devices. It refuses a range that overlaps another.
void add_range(const Range& range);
// Removes the range from the table. It breaks a rule unless one of these kinds starts there.
Range take_range(void* start, std::initializer_list<Range::Kind> kinds);
std::optional<Range> range_at(const void* pointer);
size_t range_count();
size_t free_bytes(int device);

void* allocate(size_t size, Range::Kind kind, int device);
void* allocate_exportable(size_t size, int device, bool uncached);
// Gives back a range of one of these kinds. As in the real drivers, it first waits for the device.
void release(void* start, std::initializer_list<Range::Kind> kinds);
void require_managed(const void* pointer, size_t size);

// Sets `count` words of 1, 2 or 4 bytes.
Stream::Node fill_node(void* start, unsigned word, unsigned word_size, size_t count);

struct Copy {
  void* to;
  size_t to_pitch;
  const void* from;
  size_t from_pitch;
  size_t width;
  size_t height;
};
// A pageable source is read during the call, and a pageable destination is written before it returns.
Stream::Node copy_node(const Copy& copy);

}  // namespace stand_in
