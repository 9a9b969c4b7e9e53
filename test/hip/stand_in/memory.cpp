#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <vector>

#include "shared_file.hpp"
#include "state.hpp"

namespace cp::hip {
namespace {

using Kind = Range::Kind;

std::mutex ranges_mutex;

std::map<const char*, Range>& ranges() {
  static auto& all = *new std::map<const char*, Range>;
  return all;
}

size_t free_bytes() {
  const std::scoped_lock lock(ranges_mutex);
  size_t left = memory_bytes;
  for (const auto& [start, range] : ranges())
    left -= range.kind == Kind::device && range.device == current_device() ? std::min(left, range.size) : 0;
  return left;
}

Result allocate(void** pointer, size_t size, Kind kind) {
  return call([&] {
    require_relaxed();
    expect(size <= free_bytes() && posix_memalign(pointer, 256, size) == 0, out_of_memory);
    std::memset(*pointer, 0xCD, size);
    add_range({static_cast<char*>(*pointer), size, kind, current_device()});
  });
}

// As in HIP, this waits for the device.
Result release(void* pointer, std::initializer_list<Kind> kinds) {
  return call([&] {
    require_relaxed();
    const Range range = take_range(pointer, kinds);
    wait_for_device(range.device);
    if (range.file < 0) return std::free(pointer);
    munmap(pointer, range.size);
    close(range.file);
  });
}

// Nothing for pageable memory.
std::optional<Range> checked_range(const void* pointer, size_t size) {
  const auto range = range_at(pointer);
  rule(!range ||
           size <= static_cast<size_t>(range->start + range->size - static_cast<const char*>(pointer)) ||
           range->kind == Kind::registered,
       invalid_value, "a range leaves its allocation");
  return range;
}

void require_managed(const void* pointer, size_t size, int device) {
  const auto range = checked_range(pointer, size);
  rule(range && range->kind == Kind::managed && size != 0, invalid_value, "the memory is not managed");
  if (device != host_location) require_device(device);
}

Result set(void* pointer, unsigned word, unsigned word_size, size_t count, Stream* stream) {
  const FillNode fill{.start = pointer, .word_size = word_size, .height = 1, .word = word, .width = count};
  return call([&] { stream_of_current_device(stream).submit(fill_node(fill)); });
}

}  // namespace

Stream::Node fill_node(const FillNode& fill) {
  rule(fill.height == 1 && checked_range(fill.start, fill.width * fill.word_size) &&
           reinterpret_cast<uintptr_t>(fill.start) % fill.word_size == 0,
       invalid_value, "a fill of several rows, or of pageable or unaligned memory");
  return [=](Stream& on) {
    require_reach(on.device, fill.start);
    on.enqueue([=] {
      if (fill.word_size == 1) std::fill_n(static_cast<uint8_t*>(fill.start), fill.width, fill.word);
      if (fill.word_size == 2) std::fill_n(static_cast<uint16_t*>(fill.start), fill.width, fill.word);
      if (fill.word_size == 4) std::fill_n(static_cast<uint32_t*>(fill.start), fill.width, fill.word);
    });
  };
}

void add_range(const Range& range) {
  const std::scoped_lock lock(ranges_mutex);
  const auto next = ranges().lower_bound(range.start);
  expect(next == ranges().end() || next->first >= range.start + range.size, already_registered);
  expect(next == ranges().begin() || std::prev(next)->first + std::prev(next)->second.size <= range.start,
         already_registered);
  ranges().emplace(range.start, range);
}

Range take_range(void* start, std::initializer_list<Kind> kinds) {
  const std::scoped_lock lock(ranges_mutex);
  const auto found = ranges().find(static_cast<char*>(start));
  rule(found != ranges().end() && std::ranges::count(kinds, found->second.kind), invalid_value,
       "memory was given back twice, or by the wrong call");
  return ranges().extract(found).mapped();
}

std::optional<Range> range_at(const void* pointer) {
  const std::scoped_lock lock(ranges_mutex);
  const auto next = ranges().upper_bound(static_cast<const char*>(pointer));
  if (next == ranges().begin()) return std::nullopt;
  const Range& range = std::prev(next)->second;
  return pointer < range.start + range.size ? std::optional(range) : std::nullopt;
}

bool stand_in_is_uncached(const void* pointer) { return range_at(pointer).value_or(Range{}).uncached; }

Result hipMemGetInfo(size_t* free, size_t* total) {
  *free = free_bytes();
  *total = memory_bytes;
  return success;
}

Result hipMalloc(void** pointer, size_t size) { return allocate(pointer, size, Kind::device); }
Result hipFree(void* pointer) { return release(pointer, {Kind::device, Kind::managed}); }
Result hipHostFree(void* pointer) { return release(pointer, {Kind::pinned}); }

Result hipExtMallocWithFlags(void** pointer, size_t size, unsigned flags) {
  return call([&] {
    rule(flags == uncached || flags == fine_grained, invalid_value, "no such kind of memory");
    expect(size <= free_bytes(), out_of_memory);
    const int file = stand_in::make_shared_file(size);
    char* const start = stand_in::map_shared_file(file, size);
    expect(start, out_of_memory);
    add_range({start, size, Kind::device, current_device(), file, flags == uncached});
    *pointer = start;
  });
}

Result hipMallocManaged(void** pointer, size_t size, unsigned flags) {
  return flags == managed_alloc_flags ? allocate(pointer, size, Kind::managed) : invalid_value;
}

Result hipHostMalloc(void** pointer, size_t size, unsigned flags) {
  return flags == host_alloc_flags ? allocate(pointer, size, Kind::pinned) : invalid_value;
}

Result hipHostRegister(void* pointer, size_t size, unsigned flags) {
  return call([&] {
    rule(pointer && size && flags < 16, invalid_value, "an empty range, or unknown flags");
    add_range({static_cast<char*>(pointer), size, Kind::registered, current_device()});
  });
}

Result hipHostUnregister(void* pointer) {
  return call([&] { wait_for_device(take_range(pointer, {Kind::registered}).device); });
}

Result hipHostGetDevicePointer(void** alias, void* pointer, unsigned flags) {
  return call([&] {
    const auto range = range_at(pointer);
    rule(flags == 0 && range && !range->on_device(), invalid_value, "the host memory is not mapped");
    *alias = pointer;
  });
}

Result hipPointerGetAttributes(PointerAttributes* attributes, const void* pointer) {
  if (!pointer) return invalid_value;
  const auto range = range_at(pointer);
  const bool managed = range && range->kind == Kind::managed;
  const int type = !range               ? unregistered_memory
                   : managed            ? migrating_memory
                   : range->on_device() ? device_memory
                                        : host_memory;
  *attributes = {.type = type, .device = range ? range->device : -2, .is_managed = managed};
  return success;
}

Result hipPointerGetAttribute(void* value, int attribute, void* pointer) {
  const auto range = range_at(pointer);
  if (!range || attribute != range_start) return invalid_value;
  *static_cast<void**>(value) = range->start;
  return success;
}

Result hipMemGetAddressRange(void** base, size_t* size, void* pointer) {
  const auto range = range_at(pointer);
  if (!range) return not_found;
  *base = range->kind == Kind::registered ? nullptr : range->start;  // As in ROCm 6.
  *size = range->size;
  return success;
}

Result hipMemAdvise(const void* pointer, size_t size, int advice, int device) {
  return call([&] {
    rule(advice >= set_read_mostly && advice <= unset_accessed_by, invalid_value, "no such advice");
    require_managed(pointer, size, device);
  });
}

Result hipMemPrefetchAsync(const void* pointer, size_t size, int device, Stream* stream) {
  return call([&] {
    require_managed(pointer, size, device);
    rule(stream || device == host_location || device == current_device(), invalid_value,
         "a prefetch on the default stream moves to that of the peer");
    stream_of_current_device(stream).enqueue([] {});
  });
}

// A pageable source is read during the call, and a pageable destination is written before it returns.
Stream::Node copy_node(const CopyNode& copy) {
  const size_t width = copy.extent[0];
  const size_t height = copy.extent[1];
  rule(copy.direction == any_direction && width && height && copy.extent[2] == 1 &&
           width <= std::min(copy.to.pitch, copy.from.pitch),
       invalid_value, "a copy is empty, or its rows overlap");
  return [=, to = copy.to, from = copy.from](Stream& stream) {
    // HIP stages a single row itself.
    if (height > 1) {
      require_reach(stream.device, to.start);
      require_reach(stream.device, from.start);
    }
    const size_t span = (height - 1) * from.pitch + width;
    const bool waits = !checked_range(to.start, (height - 1) * to.pitch + width);
    const bool stages = !checked_range(from.start, span) && !waits;
    const auto* source = static_cast<const char*>(from.start);
    stream.enqueue([=, staged = std::vector(source, source + (stages ? span : 0))] {
      for (size_t y = 0; y < height; ++y)
        std::memmove(static_cast<char*>(to.start) + y * to.pitch,
                     (stages ? staged.data() : source) + y * from.pitch, width);
    });
    if (waits) stream.wait();
  };
}

Result hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                        size_t height, int direction, Stream* handle) {
  const CopyNode copy{.from = {.start = const_cast<void*>(from), .pitch = from_pitch},
                      .to = {.start = to, .pitch = to_pitch},
                      .extent = {width, height, 1},
                      .direction = direction};
  return call([&] { stream_of_current_device(handle).submit(copy_node(copy)); });
}

Result hipMemcpyAsync(void* to, const void* from, size_t size, int direction, Stream* stream) {
  return hipMemcpy2DAsync(to, size, from, size, size, 1, direction, stream);
}

Result hipMemsetD8Async(void* pointer, unsigned char value, size_t count, Stream* stream) {
  return set(pointer, value, sizeof value, count, stream);
}

Result hipMemsetD16Async(void* pointer, unsigned short value, size_t count, Stream* stream) {
  return set(pointer, value, sizeof value, count, stream);
}

Result hipMemsetD32Async(void* pointer, int value, size_t count, Stream* stream) {
  return set(pointer, value, sizeof value, count, stream);
}

}  // namespace cp::hip
