// The atomics of <cp/kernel.h> that have an order and a scope, and its signal and wait.
#include <cp/heap_type.h>

#include <chrono>

#include "harness/builds.hpp"

using namespace conformance;

namespace {

// Thread i takes part with i - 5, which is negative or huge for the first few.
constexpr const char* atomics_source = R"(
  template <cp_order_t Order, cp_scope_t Scope, class T, class Real>
  CP_DEVICE inline void contend(CP_GLOBAL T* cells, CP_GLOBAL Real* total) {
    constexpr cp_order_t loads = Order == CP_ORDER_RELEASE || Order == CP_ORDER_ACQ_REL ? CP_ORDER_ACQUIRE : Order;
    constexpr cp_order_t stores = Order == CP_ORDER_ACQUIRE || Order == CP_ORDER_ACQ_REL ? CP_ORDER_RELEASE : Order;
    const T mine = (T)cp_global_id(0) - 5;
    cp_atomic_add<Order, Scope>(&cells[1], cp_atomic_add<Order, Scope>(&cells[0], 1));
    cp_atomic_min<Order, Scope>(&cells[2], mine);
    cp_atomic_max<Order, Scope>(&cells[3], mine);
    cp_atomic_and<Order, Scope>(&cells[4], ~((T)1 << cp_global_id(0) % 3));
    cp_atomic_or<Order, Scope>(&cells[5], (T)1 << cp_global_id(0) % 30);
    cp_atomic_xor<Order, Scope>(&cells[6], mine * 3);
    cp_atomic_add<Order, Scope>(&cells[8], cp_atomic_exchange<Order, Scope>(&cells[7], 2));
    for (T seen = cp_atomic_load<loads, Scope>(&cells[9]), old = ~seen; seen != old;)
      old = seen, seen = cp_atomic_compare_exchange<Order, Scope>(&cells[9], old, old + 3);
    if (cp_global_id(0) == 0) cp_atomic_store<stores, Scope>(&cells[10], cp_atomic_load<loads, Scope>(&cells[11]) - 8);
    cp_atomic_add<Order, Scope>(total, 0.5);
  }
  #define KERNEL(order, scope, T, Real) \
    CP_KERNEL void order##_##scope(CP_GLOBAL T* cells, CP_GLOBAL Real* total) { \
      contend<CP_ORDER_##order, CP_SCOPE_##scope>(cells, total); \
    }
  KERNEL(RELAXED, BLOCK, int32_t, float)   KERNEL(RELAXED, DEVICE, uint32_t, float) KERNEL(RELAXED, SYSTEM, int64_t, double)
  KERNEL(ACQUIRE, BLOCK, uint64_t, double) KERNEL(ACQUIRE, DEVICE, int32_t, float)  KERNEL(ACQUIRE, SYSTEM, uint32_t, float)
  KERNEL(RELEASE, BLOCK, int64_t, double)  KERNEL(RELEASE, DEVICE, uint64_t, double) KERNEL(RELEASE, SYSTEM, int32_t, float)
  KERNEL(ACQ_REL, BLOCK, uint32_t, float)  KERNEL(ACQ_REL, DEVICE, int64_t, double) KERNEL(ACQ_REL, SYSTEM, uint64_t, double)
  KERNEL(SEQ_CST, BLOCK, int32_t, float)   KERNEL(SEQ_CST, DEVICE, uint32_t, float) KERNEL(SEQ_CST, SYSTEM, int64_t, double))";

template <class T>
void check_atomics(cp_program_handle_t program, const Strings& kernels) {
  using Real = std::conditional_t<sizeof(T) == 4, float, double>;
  const auto bytes = [](const auto& items) {
    return std::string(reinterpret_cast<const char*>(items.data()), items.size() * sizeof items[0]);
  };
  for (const std::string& name : kernels) {
    INFO(name);
    const uint32_t blocks = name.ends_with("BLOCK") ? 1 : 4;
    const uint32_t count = 50 * blocks;
    std::vector<T> cells(12, 7);
    cells[4] = 0xFF;
    const Buffer memory(cells.size() * sizeof(T));
    const Buffer total(Words(sizeof(Real) / 4));
    memory.write(bytes(cells));
    ok(launch(queue(), get_kernel(program, name), shape(blocks, 50), memory.at(), total.at()));
    for (uint32_t i = 0; i < count; ++i) {
      const T mine = static_cast<T>(i) - 5;
      cells[1] += cells[0]++;
      cells[2] = std::min(cells[2], mine);
      cells[3] = std::max(cells[3], mine);
      cells[4] &= ~(T{1} << i % 3);
      cells[5] |= T{1} << i % 30;
      cells[6] ^= mine * 3;
      cells[8] += std::exchange(cells[7], 2);
      cells[9] += 3;
    }
    cells[10] = cells[11] - 8;
    same(memory.bytes(), bytes(cells));
    same(total.bytes(), bytes(std::vector{static_cast<Real>(count) / 2}));
  }
}

// A heap holds a flag, a result, and 62 words of data.
constexpr const char* signal_source = R"(
  CP_KERNEL void send(cp_heap_t heap, CP_GLOBAL uint32_t* own, uint32_t rank, uint32_t value) {
    for (uint32_t i = 2; i < 64; ++i) cp_store(heap, &own[i], rank, value + i);
    cp_signal(cp_translate(heap, &own[0], rank), value);
  }
  CP_KERNEL void receive(CP_GLOBAL uint32_t* own, uint32_t value, uint64_t timeout) {
    own[1] = cp_wait(&own[0], value, timeout) ? own[63] : 0xDEAD;
  }
  // Each block is a rank. They take turns to write the other's data and to check their own.
  CP_KERNEL void rally(cp_heap_t heap, uint64_t timeout) {
    heap.rank = cp_block_id(0);
    CP_GLOBAL uint32_t* own = (CP_GLOBAL uint32_t*)heap.bases[heap.rank];
    for (uint32_t turn = heap.rank; turn < 40; turn += 2) {
      if (!cp_wait(&own[0], turn, timeout)) return;
      for (uint32_t i = 2; i < 64; ++i) {
        own[1] += turn != 0 && own[i] == turn + i;
        cp_store<STORES>(heap, &own[i], !heap.rank, turn + 1 + i);
      }
      cp_signal(cp_translate(heap, &own[0], !heap.rank), turn + 1);
    }
  })";

// Streaming stores are the ones that a release must take care of.
cp_program_handle_t signal_program() {
  return shared_program(std::string("#define STORES CP_ACCESS_STREAM | CP_ACCESS_BEST_EFFORT\n") +
                        signal_source);
}

struct TwoRanks {
  const Buffer first{Words(64)};
  const Buffer second{Words(64)};
  const cp_heap_t heap{
      {reinterpret_cast<uint64_t>(first.at()), reinterpret_cast<uint64_t>(second.at())}, 0, 2};
};

}  // namespace

TEST_CASE("Atomics are exact at every order and scope", "[policy][transfer]") {
  NEEDS(source());
  const Program program = built(atomics_source, {.devices = {device()}});
  check_atomics<int32_t>(program, {"RELAXED_BLOCK", "ACQUIRE_DEVICE", "RELEASE_SYSTEM", "SEQ_CST_BLOCK"});
  check_atomics<uint32_t>(program, {"RELAXED_DEVICE", "ACQUIRE_SYSTEM", "ACQ_REL_BLOCK", "SEQ_CST_DEVICE"});
  check_atomics<int64_t>(program, {"RELAXED_SYSTEM", "RELEASE_BLOCK", "ACQ_REL_DEVICE", "SEQ_CST_SYSTEM"});
  check_atomics<uint64_t>(program, {"ACQUIRE_BLOCK", "RELEASE_DEVICE", "ACQ_REL_SYSTEM"});
}

TEST_CASE("A wait ends once its flag has reached the value, or else after its timeout",
          "[policy][transfer]") {
  NEEDS(source());
  const TwoRanks ranks;
  const auto receive = [&](uint32_t value, uint64_t timeout_ns) {
    ok(launch(queue(), get_kernel(signal_program(), "receive"), shape(1, 1), ranks.second.at(), value,
              timeout_ns));
    return ranks.second.words()[1];
  };
  CHECK(receive(1, 0) == 0xDEAD);
  ok(launch(queue(), get_kernel(signal_program(), "send"), shape(1, 1), ranks.heap, ranks.first.at(), 1U,
            5U));
  CHECK(receive(5, 0) == 5 + 63);
  CHECK(receive(4, UINT64_MAX) == 5 + 63);
  same(ranks.first.words(), Words(64));

  // Only the least time is checked, which no load on the machine can break.
  constexpr std::chrono::nanoseconds timeout = std::chrono::milliseconds(20);
  const auto start = std::chrono::steady_clock::now();
  CHECK(receive(6, timeout.count()) == 0xDEAD);
  CHECK(std::chrono::steady_clock::now() - start >= timeout * 0.9);
}

TEST_CASE("Ranks that run at once see all that was stored before a signal", "[policy][transfer]") {
  NEEDS(source(), CP_FEATURE_COOPERATIVE_LAUNCH);
  const Kernel rally = get_kernel(signal_program(), "rally");
  NEEDS({cooperative_blocks(rally) >= 2, "room for two blocks at once"});
  const TwoRanks ranks;
  cp_launch_desc_t desc = shape(2, 1);
  desc.flags = CP_LAUNCH_COOPERATIVE;
  ok(launch(queue(), rally, desc, ranks.heap, uint64_t{20'000'000'000}));
  CHECK(ranks.first.words()[1] == 19 * 62);
  CHECK(ranks.second.words()[1] == 20 * 62);
}
