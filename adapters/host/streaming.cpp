#include "streaming.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/memory/ranges.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace cp::host {
namespace {

constexpr size_t line = 64;

// Whole lines, the destination's aligned. The source starts again after `period` bytes.
#if defined(__x86_64__)
void stream_lines(char* destination, const char* source, size_t size, size_t period) {
  for (size_t done = 0; done < size; done += period) {
    const size_t count = std::min(period, size - done);
    for (size_t at = 0; at < count; at += line) {
      const auto* from = reinterpret_cast<const __m128i*>(source + at);
      auto* to = reinterpret_cast<__m128i*>(destination + done + at);
#pragma GCC unroll 4
      for (size_t i = 0; i < line / sizeof *to; ++i) _mm_stream_si128(to + i, _mm_loadu_si128(from + i));
    }
  }
  _mm_sfence();
}
#else
void stream_lines(char* destination, const char* source, size_t size, size_t period) {
  for (size_t done = 0; done < size; done += period)
    std::memcpy(destination + done, source, std::min(period, size - done));
}
#endif

size_t bytes_to_line(const char* pointer, size_t size) {
  return std::min(size, -runtime::address_of(pointer) % line);
}

}  // namespace

bool outgrows_cache(const runtime::Rows& destination) {
  // What one socket's threads share on most processors, whatever a virtual machine reports.
  constexpr size_t cache_bytes = size_t{32} << 20;
  return destination.width >= 64 * line && destination.width * destination.height > cache_bytes;
}

void copy_streaming(char* destination, const char* source, size_t size) {
  const size_t head = bytes_to_line(destination, size);
  const size_t body = (size - head) / line * line;
  std::memcpy(destination, source, head);
  stream_lines(destination + head, source + head, body, body);
  std::memcpy(destination + head + body, source + head + body, size - head - body);
}

void fill_streaming(const runtime::Rows& destination, std::string_view pattern) {
  // The pattern lines up with the cache lines again after this many bytes.
  const size_t period = pattern.size() * line;
  std::string sample(2 * period, '\0');
  runtime::fill_on_host({sample.data(), sample.size(), sample.size(), 1}, pattern);
  for (size_t y = 0; y < destination.height; ++y) {
    char* row = destination.row(y);
    const size_t head = bytes_to_line(row, destination.width);
    const size_t body = (destination.width - head) / line * line;
    std::memcpy(row, sample.data(), head);
    stream_lines(row + head, sample.data() + head, body, period);
    std::memcpy(row + head + body, sample.data() + (head + body) % period, destination.width - head - body);
  }
}

}  // namespace cp::host
