// What a free costs, on the best device's adapter: with idle queues, and behind one that is held.
#include <future>

#include "measure.hpp"
#include "support/text.hpp"

namespace cp::bench {
namespace {

// Seconds for each free. Before each comes a command, so that no two can share a point in the queue.
double free_behind_gate(size_t count, bool in_queue) {
  const Context context(Device::best());
  const Queue held(context);
  const Queue busy(context);
  const Buffer<char> scratch(context, 1);
  std::vector<void*> blocks(count);
  for (void*& block : blocks) check(cpMemAlloc(context.get(), 256, nullptr, &block));
  std::promise<void> gate;
  std::future<void> opened = gate.get_future();
  const auto wait = [](void* future) { static_cast<std::future<void>*>(future)->wait(); };
  check(cpEnqueueHostFunction(held.get(), wait, &opened));
  size_t next = 0;
  const double seconds = seconds_each(count, [&] {
    busy.fill(scratch, 0);
    check(in_queue ? cpEnqueueFree(held.get(), blocks[next++]) : cpMemFree(context.get(), blocks[next++]));
  });
  gate.set_value();
  held.wait();
  return seconds;
}

}  // namespace

IdleContext::IdleContext() {
  const Buffer<int> data(context_, 64);
  for (int i = 0; i < 8; ++i) {
    queues_.emplace_back(context_).fill(data, i);
    queues_.back().wait();
  }
}

void frees() {
  const IdleContext idle;
  compare("allocate and free 4 KiB, with 8 idle queues", 201,
          [&] { return seconds_each(10000, [&] { idle.allocate_and_free(4096); }); });
  for (const bool in_queue : {false, true}) {
    compare(
        cat(in_queue ? "cpEnqueueFree" : "cpMemFree", " behind a gate, 10,000 against 1,000"), 5,
        [&] { return free_behind_gate(10000, in_queue); }, [&] { return free_behind_gate(1000, in_queue); });
  }
}

}  // namespace cp::bench
