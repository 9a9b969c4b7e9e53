// The host adapter's large transfers, whose stores are streaming ones, against the same work in pieces small
// enough to use the C library's.
#include "measure.hpp"

namespace cp::bench {

void transfers() {
  constexpr size_t size = size_t{512} << 20;
  constexpr size_t piece = size_t{16} << 20;
  const Context context(Device::best());
  const Buffer<char> from(context, size);
  const Buffer<char> to(context, size);
  const Queue queue(context);
  queue.fill(from, 1);
  const auto in_pieces = [&](size_t step, auto enqueue) -> Sample {
    return [=] {
      return seconds_each(1, [&] {
        for (size_t at = 0; at < size; at += step) enqueue(at, step);
        queue.wait();
      });
    };
  };
  for (const std::string_view pattern : {"a", "abcd"}) {
    const auto fill = [&](size_t at, size_t bytes) {
      check(cpEnqueueFill(queue.get(), to.data() + at, pattern.data(), pattern.size(), bytes));
    };
    compare("fill of 512 MiB, a pattern of " + std::to_string(pattern.size()), 11, in_pieces(size, fill),
            in_pieces(piece, fill));
  }
  const auto copy = [&](size_t at, size_t bytes) { queue.copy(to.data() + at, from.data() + at, bytes); };
  compare("copy of 512 MiB", 11, in_pieces(size, copy), in_pieces(piece, copy));
}

}  // namespace cp::bench
