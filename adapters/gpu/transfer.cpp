#include "gpu/transfer.hpp"

#include <cstring>

#include "core/doubling.hpp"
#include "core/ranges.hpp"

namespace cp::gpu {
namespace {

constexpr size_t longest_pitch = INT32_MAX;  // Of the driver's 2D copies.

// The pattern has 1, 2 or 4 bytes, and the range is aligned to it.
void set_words(DriverStream stream, char* start, size_t size, std::string_view pattern) {
  uint32_t word = 0;
  std::memcpy(&word, pattern.data(), pattern.size());
  const DevicePointer address = device_pointer(start);
  check(pattern.size() == 1   ? api.set_8(address, word, size, stream)
        : pattern.size() == 2 ? api.set_16(address, word, size / 2, stream)
                              : api.set_32(address, word, size / 4, stream),
        "filling memory");
}

void fill_row(DriverStream stream, char* start, size_t size, std::string_view pattern) {
  if (4 % pattern.size() == 0 && core::address_of(start) % pattern.size() == 0)
    return set_words(stream, start, size, pattern);
  // The first pattern is set piece by piece, so that no host copy of it has to outlive the call.
  for (size_t at = 0; at < pattern.size();) {
    const size_t piece = core::address_of(start + at) % 4 == 0 && pattern.size() - at >= 4 ? 4 : 1;
    set_words(stream, start + at, piece, pattern.substr(at, piece));
    at += piece;
  }
  core::repeat_bytes(start, pattern.size(), size,
                     [&](const core::Rows& into, const core::Rows& from) { copy_rows(stream, into, from); });
}

}  // namespace

void copy_rows(DriverStream stream, const core::Rows& to, const core::Rows& from) {
  if (to.height > 1 && std::max(to.pitch, from.pitch) <= longest_pitch)
    return check(copy_2d(stream, to, from), "copying rows");
  for (size_t y = 0; y < to.height; ++y) {
    check(api.copy(device_pointer(to.row(y)), device_pointer(from.row(y)), to.width, stream),
          "copying memory");
  }
}

void fill_rows(DriverStream stream, const core::Rows& to, std::string_view pattern) {
  fill_row(stream, to.start, to.width, pattern);
  core::repeat_first_row(
      to, [&](const core::Rows& into, const core::Rows& from) { copy_rows(stream, into, from); });
}

}  // namespace cp::gpu
