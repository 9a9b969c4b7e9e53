// The host adapter's large transfers, whose stores are streaming ones, against the C library's memset and
// memcpy on the same threads. Rows of under 4 KiB get those, so the baseline is one 2D command that skips 64
// bytes of each page.
#include "measure.hpp"

namespace cp::bench {

void transfers() {
  constexpr size_t size = size_t{512} << 20;
  constexpr size_t page = 4096;
  const Context context(Device::best());
  const Buffer<char> from(context, size);
  const Buffer<char> to(context, size);
  const Queue queue(context);
  queue.fill(from, 1);
  const auto timed = [&](auto enqueue) -> Sample {
    return [&, enqueue] {
      return seconds_each(1, [&] {
        enqueue();
        queue.wait();
      });
    };
  };
  const cp_fill_2d_desc_t fill{nullptr, to.data(), page, "a", 1, page - 64, size / page};
  compare("fill of 512 MiB", 11, timed([&] { queue.fill(to, 'a'); }),
          timed([&] { check(cpEnqueueFill2D(queue.get(), &fill)); }));
  const cp_copy_2d_desc_t copy{nullptr, to.data(), page, from.data(), page, page - 64, size / page};
  compare("copy of 512 MiB", 11, timed([&] { queue.copy(to.data(), from.data(), size); }),
          timed([&] { check(cpEnqueueCopy2D(queue.get(), &copy)); }));
}

}  // namespace cp::bench
