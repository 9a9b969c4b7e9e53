// Reuse of freed memory, and allocating and freeing in a queue's order.
#include <thread>

#include "harness/builds.hpp"

using namespace conformance;

namespace {

// A context of its own, so that the counts are this test's alone.
struct Pooled {
  cp_pool_info_t info() const {
    cp_pool_info_t state{};
    ok(cpMemGetPoolInfo(own, device(), &state));
    return state;
  }
  void* allocate(size_t size, cp_memory_kind_t kind = CP_MEMORY_KIND_DEVICE) const {
    const cp_memory_desc_t desc{.kind = kind};
    void* pointer = nullptr;
    ok(cpMemAlloc(own, size, &desc, &pointer));
    return pointer;
  }
  void cycle(size_t size) const { ok(cpMemFree(own, allocate(size))); }

  Context own = make_context({device()});
};

void* allocate_in(cp_queue_handle_t on, size_t size) {
  void* pointer = nullptr;
  ok(cpEnqueueAlloc(on, size, &pointer));
  return pointer;
}

}  // namespace

TEST_CASE("Freed memory serves a similar size, with the new bounds", "[pool][no-results]") {
  NEEDS(CP_FEATURE_MEMORY_POOLS);
  const Pooled pool;
  const Queue on = make_queue(pool.own);
  void* const first = pool.allocate(4096);
  CHECK(pool.info().used_bytes == 4096);
  ok(cpMemFree(pool.own, first));
  CHECK(pool.info().used_bytes == 0);
  CHECK(pool.info().cached_bytes == 4096);
  fails(cpMemFree(pool.own, first), CP_RESULT_ERROR_INVALID_ARGUMENT);
  fails(cpEnqueueFill(on, first, "x", 1, 1), CP_RESULT_ERROR_OUT_OF_BOUNDS, {"freed"});

  REQUIRE(pool.allocate(4000) == first);
  fails(cpEnqueueFill(on, first, "x", 1, 4001), CP_RESULT_ERROR_OUT_OF_BOUNDS, {"4000"});
  ok(cpMemFree(pool.own, first));
  pool.cycle(4097);
  CHECK(pool.info().reuses == 1);
  CHECK(pool.info().misses == 2);
}

TEST_CASE("A block is never too small, nor much too large", "[pool][no-results]") {
  NEEDS(CP_FEATURE_MEMORY_POOLS);
  const Pooled pool;
  for (size_t size = 1; size < (8 << 20); size += size / 7 + 1) {
    void* const pointer = pool.allocate(size);
    const uint64_t block = pool.info().used_bytes;
    CHECK((block >= size && block <= size + std::max<size_t>(size / 8, 255)));
    ok(cpMemFree(pool.own, pointer));
  }
}

TEST_CASE("Kinds of memory do not mix in a pool, and managed memory bypasses it", "[pool][no-results]") {
  NEEDS(CP_FEATURE_MEMORY_POOLS, CP_FEATURE_PINNED_MEMORY, CP_FEATURE_MANAGED_MEMORY);
  const Pooled pool;
  pool.cycle(512);
  ok(cpMemFree(pool.own, pool.allocate(512, CP_MEMORY_KIND_PINNED)));
  ok(cpMemFree(pool.own, pool.allocate(512, CP_MEMORY_KIND_MANAGED)));
  CHECK(pool.info().reuses == 0);
  CHECK(pool.info().cached_bytes == 1024);
}

TEST_CASE("A pool keeps to its limit, the stalest size going first, and can be trimmed",
          "[pool][no-results]") {
  NEEDS(CP_FEATURE_MEMORY_POOLS);
  const Pooled pool;
  ok(cpMemSetPoolLimit(pool.own, device(), 7 << 10));
  CHECK(pool.info().limit_bytes == 7 << 10);
  for (const size_t size : {2 << 10, 1 << 10, 4 << 10, 8 << 10, 3 << 10}) pool.cycle(size);
  CHECK(pool.info().cached_bytes == 7 << 10);  // 4 and 3; 8 was never kept.
  ok(cpMemTrimPool(pool.own, device(), 5 << 10));
  CHECK(pool.info().cached_bytes == 3 << 10);
  ok(cpMemSetPoolLimit(pool.own, device(), 0));
  pool.cycle(256);
  CHECK(pool.info().cached_bytes == 0);
}

TEST_CASE("Memory freed in a queue is reused there at once, and elsewhere only afterwards", "[pool]") {
  NEEDS(CP_FEATURE_MEMORY_POOLS, CP_FEATURE_HOST_FUNCTIONS);
  const Pooled pool;
  const Queue busy = make_queue(pool.own);
  const Queue other = make_queue(pool.own);
  void* const first = allocate_in(busy, 1024);
  pool.cycle(1024);  // A spare, so that nothing goes to the driver behind the gate.
  Gate gate(busy);
  ok(cpEnqueueFill(busy, first, "a", 1, 1024));
  ok(cpEnqueueFree(busy, first));
  CHECK(pool.info().pending_bytes == 1024);
  fails(cpEnqueueFree(busy, first), CP_RESULT_ERROR_INVALID_ARGUMENT);
  void* const elsewhere = allocate_in(other, 1024);
  CHECK(elsewhere != first);
  REQUIRE(allocate_in(busy, 1000) == first);
  ok(cpEnqueueFill(busy, first, "b", 1, 1000));
  ok(cpEnqueueCopy(busy, elsewhere, first, 1000));
  ok(cpEnqueueFree(busy, first));
  gate.open();
  ok(cpQueueWait(busy));

  std::string bytes(1000, '.');
  ok(cpEnqueueCopy(other, bytes.data(), elsewhere, bytes.size()));
  ok(cpQueueWait(other));
  same(bytes, std::string(1000, 'b'));
  CHECK(allocate_in(other, 1024) == first);
  ok(cpEnqueueFree(other, first));
  ok(cpEnqueueFree(other, elsewhere));
}

TEST_CASE("A queue's end completes its frees, and zero bytes need none", "[pool][no-results]") {
  NEEDS(CP_FEATURE_MEMORY_POOLS);
  const Pooled pool;
  Queue on = make_queue(pool.own);
  CHECK(allocate_in(on, 0) == nullptr);
  ok(cpEnqueueFree(on, nullptr));
  for (size_t i = 1; i <= 100; ++i) ok(cpEnqueueFree(on, pool.allocate(256 * i)));
  on.reset();
  CHECK(pool.info().used_bytes == 0);
  CHECK(pool.info().pending_bytes == 0);
}

TEST_CASE("Threads that share a pool never share a block", "[pool][threads]") {
  NEEDS(CP_FEATURE_MEMORY_POOLS);
  const Pooled pool;
  std::atomic<int> wrong = 0;
  std::vector<std::jthread> threads;
  for (uint32_t id = 1; id <= 4; ++id) {
    threads.emplace_back([&, id, on = make_queue(pool.own)] {
      for (int round = 0; round < 100; ++round) {
        void* pointer = nullptr;
        uint32_t seen = 0;
        const bool failed = cpEnqueueAlloc(on, 4096, &pointer) || cpEnqueueFill(on, pointer, &id, 4, 4096) ||
                            cpEnqueueCopy(on, &seen, pointer, 4) || cpEnqueueFree(on, pointer) ||
                            cpQueueWait(on);
        wrong += failed || seen != id;
      }
    });
  }
  threads.clear();
  CHECK(wrong == 0);
}
