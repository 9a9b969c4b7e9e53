// Fills that a driver cannot make itself: the start is written once, then copied onward in doubling steps.
#pragma once

#include <algorithm>

#include "runtime/queue/queue.hpp"

namespace cp::runtime {

// Repeats the first `seeded` bytes over all `size`, through `copy(to, from)` on Rows.
template <class Copy>
void repeat_bytes(char* start, size_t seeded, size_t size, Copy copy) {
  for (size_t done = seeded; done < size; done *= 2) {
    const size_t count = std::min(done, size - done);
    copy(Rows{start + done, count, count, 1}, Rows{start, count, count, 1});
  }
}

// Repeats the first row over the others, in the same way.
template <class Copy>
void repeat_first_row(const Rows& rows, Copy copy) {
  for (size_t done = 1; done < rows.height; done *= 2) {
    const size_t count = std::min(done, rows.height - done);
    copy(Rows{rows.row(done), rows.pitch, rows.width, count},
         Rows{rows.start, rows.pitch, rows.width, count});
  }
}

}  // namespace cp::runtime
