// Managed memory on one discrete GPU, whose driver moves it when it is given a command.
#include <sys/mman.h>

#include "gate.hpp"
#include "rig.hpp"

namespace {

struct Managed : Rig {
  Managed() {
    program.build();
    *word = 1;
  }

  // The word shows the order of these launches, and of the host's steps.
  void step(const cp::Queue& on, uint32_t digit) const {
    on.launch(program.kernel("step"), {1, 1}, word, digit);
  }
  static void host_step(void* word) {
    *static_cast<uint32_t*>(word) = *static_cast<uint32_t*>(word) * 10 + 3;
  }
  static void share(const cp::Queue& queue) { cp::detail::fetch<void*>(cpQueueGetNative, queue.get()); }

  cp::Program program{
      context,
      cp::Image::from_code("kernel void step(global uint* word, uint digit) { *word = *word * 10 + digit; }",
                           "step.cl")};
  cp::Buffer<uint32_t> memory{context, 1 << 16, {.kind = CP_MEMORY_KIND_MANAGED}};
  uint32_t* word = memory.data();
};

}  // namespace

TEST_CASE_METHOD(Managed, "A kernel sees what a host function wrote to managed memory", "[.][one-device]") {
  const cp::Queue other(context);
  const std::string shared = GENERATE("never", "before", "after");
  const cp::Queue& later = GENERATE(true, false) ? queue : other;
  CAPTURE(shared, &later == &queue);
  if (shared == "before") share(later);
  step(queue, 2);
  {
    const Gate gate(queue.get());
    cp::check(cpEnqueueHostFunction(queue.get(), host_step, word));
    later.wait_for(queue.record());
    step(later, 4);
    if (shared == "after") share(later);
  }
  later.wait();
  CHECK(*word == 1234);
}

TEST_CASE_METHOD(Managed, "A kernel sees what the host wrote to managed memory before it signalled an event",
                 "[.][one-device]") {
  if (GENERATE(false, true)) share(queue);
  const NativeEvent event(*this);
  const auto imported = event.import();
  cp::check(cpEnqueueWaitEvent(queue.get(), imported.get()));
  step(queue, 4);
  host_step(word);
  event.signal();
  queue.wait();
  CHECK(*word == 134);
}

// A touch would take the whole allocation from the kernels of other queues. Here it would be a signal.
TEST_CASE_METHOD(Managed, "A prefetch to the host does not touch memory that a touch would move",
                 "[.][one-device]") {
  constexpr uintptr_t size = 64 << 10;
  auto* const pages = reinterpret_cast<char*>((reinterpret_cast<uintptr_t>(word) + size) / size * size);
  REQUIRE(mprotect(pages, size, PROT_NONE) == 0);
  CHECK(cpEnqueuePrefetch(queue.get(), pages, size, nullptr) == CP_RESULT_SUCCESS);
  queue.wait();
  REQUIRE(mprotect(pages, size, PROT_READ | PROT_WRITE) == 0);
}

TEST_CASE_METHOD(Rig, "Memory that a device accesses can be freed", "[.][one-device]") {
  const cp::Buffer<char> memory(context, 64, {.kind = CP_MEMORY_KIND_MANAGED});
  cp::check(cpMemAdvise(context.get(), memory.data(), 64, CP_ADVICE_ACCESSED_BY, device.get()));
  CHECK_FALSE(ask_stand_in<bool, const void*>("stand_in_is_resident", memory.data(), 0U));
}

TEST_CASE_METHOD(Managed, "Where pinned memory has atomics, the host may use managed memory at any time",
                 "[.][host-atomics]") {
  const cp::Context other(device);
  CHECK(cp::detail::fetch<cp_memory_info_t>(cpMemGetInfo, other.get(), word + 1).kind ==
        CP_MEMORY_KIND_MANAGED);
  ze_memory_allocation_properties_t properties{ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  REQUIRE(ZE(MemGetAllocProperties)(native_context(), word, &properties, nullptr) == ZE_RESULT_SUCCESS);
  CHECK(properties.type == ZE_MEMORY_TYPE_HOST);
  step(queue, 2);
  word[1] = 7;
  queue.wait();
  CHECK(Words(word, word + 2) == Words{12, 7});
}
