#include "common/transfer.hpp"

#include <cstring>

#include "runtime/memory/ranges.hpp"
#include "runtime/transfer/doubling.hpp"

namespace cp::gpu {
namespace {

constexpr size_t longest_pitch = INT32_MAX;  // The most that the driver's 2D copies take.

// The pattern has 1, 2 or 4 bytes, and the range is aligned to it.
void set_words(TransferSteps& steps, char* start, size_t size, std::string_view pattern) {
  uint32_t word = 0;
  std::memcpy(&word, pattern.data(), pattern.size());
  check(steps.set(start, word, pattern.size(), size / pattern.size()), "filling memory");
}

void fill_row(TransferSteps& steps, char* start, size_t size, std::string_view pattern) {
  if (4 % pattern.size() == 0 && runtime::address_of(start) % pattern.size() == 0)
    return set_words(steps, start, size, pattern);
  // The first pattern is set piece by piece, so that no host copy of it has to outlive the call.
  for (size_t at = 0; at < pattern.size();) {
    const size_t piece = runtime::address_of(start + at) % 4 == 0 && pattern.size() - at >= 4 ? 4 : 1;
    set_words(steps, start + at, piece, pattern.substr(at, piece));
    at += piece;
  }
  runtime::repeat_bytes(
      start, pattern.size(), size,
      [&](const runtime::Rows& into, const runtime::Rows& from) { copy_rows(steps, into, from); });
}

}  // namespace

Result StreamSteps::set(char* start, uint32_t word, size_t word_size, size_t count) {
  const DevicePointer address = device_pointer(start);
  return word_size == 1   ? api.set_8(address, word, count, stream_)
         : word_size == 2 ? api.set_16(address, word, count, stream_)
                          : api.set_32(address, word, count, stream_);
}

Result StreamSteps::copy_row(char* to, const char* from, size_t size) {
  return copy_1d(stream_, to, from, size);
}

Result StreamSteps::copy_block(const runtime::Rows& to, const runtime::Rows& from) {
  return copy_2d(stream_, to, from);
}

void copy_rows(TransferSteps& steps, const runtime::Rows& to, const runtime::Rows& from) {
  if (to.height > 1 && std::max(to.pitch, from.pitch) <= longest_pitch)
    return check(steps.copy_block(to, from), "copying rows");
  for (size_t y = 0; y < to.height; ++y)
    check(steps.copy_row(to.row(y), from.row(y), to.width), "copying memory");
}

void fill_rows(TransferSteps& steps, const runtime::Rows& to, std::string_view pattern) {
  fill_row(steps, to.start, to.width, pattern);
  runtime::repeat_first_row(
      to, [&](const runtime::Rows& into, const runtime::Rows& from) { copy_rows(steps, into, from); });
}

}  // namespace cp::gpu
