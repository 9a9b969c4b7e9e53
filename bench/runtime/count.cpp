// Loops for callgrind. scripts/bench runs each with two counts, so that set-up cancels out.
#include "measure.hpp"

namespace cp::bench {

void count(const std::string& what, size_t times) {
#ifdef CP_BENCH_CUDA
  if (what != "empty") return count_on_driver(what, times);
#endif
  if (what != "empty") throw std::invalid_argument("there is no loop called " + what);
  // The empty adapter has one object, which serves as any handle.
  auto* const queue = reinterpret_cast<cp_queue_handle_t>(Device::best().get());
  check(cpQueueWait(queue));
  for (; times > 0; --times) cpQueueWait(queue);
}

}  // namespace cp::bench
