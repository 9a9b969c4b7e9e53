// Copy and fill with policies, in one device and with the host's memory.
#include "harness/transfers.hpp"

using namespace conformance;

namespace {

cp_result_t copy(void* to, const void* from, size_t size, const Policies& policies) {
  return cpEnqueueCopyWithPolicy(queue(), to, from, size, policies.loads, policies.stores);
}

cp_result_t fill(void* to, const std::string& pattern, size_t size, cp_access_flags_t stores) {
  return cpEnqueueFillWithPolicy(queue(), to, pattern.data(), pattern.size(), size, stores);
}

// Every load and store of memory in the transfers has exactly its side's policy.
void check_report(cp_context_handle_t owner, cp_device_handle_t on, const Policies& policies) {
  Program program;
  ok(cpContextBuildTransfers(owner, on, policies.loads, policies.stores, program.out()));
  Policies applied;
  for (const cp_report_entry_t& entry : report(program, on)) {
    const bool load = entry.kind == CP_ACCESS_KIND_LOAD;
    CHECK(entry.outcome == CP_OUTCOME_APPLIED);
    CHECK(entry.applied == (load ? policies.loads : policies.stores));
    (load ? applied.loads : applied.stores) |= entry.applied;
  }
  CHECK(applied.holds(policies));
}

}  // namespace

TEST_CASE("A copy is exact under every pair of policies, or refused", "[transfer][policy]") {
  NEEDS(CP_FEATURE_EXECUTION, CP_FEATURE_TRANSFER_POLICIES);
  constexpr size_t size = 20'011;
  const std::string bytes = random_bytes(size + 32);
  const Buffer from(bytes.size());
  const Buffer to(2 * bytes.size() + 32);
  from.write(bytes);
  for (const Policies& policies : each_pair()) {
    INFO(policies);
    std::string expected(to.size(), '.');
    to.write(expected);
    if (transfer_policies().holds(policies)) {
      // Once with both sides aligned alike, and once not.
      ok(copy(to.at(5), from.at(21), size, policies));
      ok(copy(to.at(size + 32), from.at(), size, policies));
      expected.replace(5, size, bytes, 21, size).replace(size + 32, size, bytes, 0, size);
      check_report(context(), device(), policies);
    } else {
      fails(copy(to.at(), from.at(), size, policies), CP_RESULT_ERROR_UNSUPPORTED, {label(device())});
      fails(copy(nullptr, nullptr, 0, policies), CP_RESULT_ERROR_UNSUPPORTED);
    }
    same(to.bytes(), expected);
  }
}

TEST_CASE("A copy with a policy takes any size and alignment", "[transfer][policy]") {
  NEEDS(CP_FEATURE_EXECUTION, policies_on_transfers());
  constexpr size_t slot = 160;
  const std::string bytes = random_bytes(slot);
  const Buffer from(slot);
  const Buffer to(slot * 16 * 16);
  from.write(bytes);
  for (const size_t size : {1, 15, 16, 17, 31, 32, 47, 48, 128}) {
    INFO(size << " bytes");
    std::string expected(to.size(), '.');
    to.write(expected);
    for (size_t i = 0; i < size_t{16} * 16; ++i) {
      ok(copy(to.at(i * slot + i / 16), from.at(i % 16), size, some_policies()));
      expected.replace(i * slot + i / 16, size, bytes, i % 16, size);
    }
    same(to.bytes(), expected);
  }
}

TEST_CASE("A fill is exact under every policy, for any pattern and alignment", "[transfer][policy]") {
  NEEDS(CP_FEATURE_EXECUTION, CP_FEATURE_TRANSFER_POLICIES);
  const Buffer buffer(150'000);
  for (const cp_access_flags_t stores : each_flag(CP_ACCESS_KIND_STORE)) {
    if (stores & ~transfer_policies().stores) {
      fails(fill(buffer.at(), "x", 1, stores), CP_RESULT_ERROR_UNSUPPORTED, {label(device())});
      continue;
    }
    for (const size_t pattern_size : {1, 3, 4, 12, 16, 129, 255, 256}) {
      for (const auto& [offset, most] : {std::pair<size_t, size_t>{0, 4096}, {1, 1}, {7, 140'000}}) {
        INFO((Policies{0, stores}) << ", a pattern of " << pattern_size << " at " << offset);
        const size_t size = std::max<size_t>(most / pattern_size, 1) * pattern_size;
        std::string pattern = random_bytes(pattern_size, offset);
        std::string expected(buffer.size(), '.');
        buffer.write(expected);
        for (size_t at = 0; at < size; at += pattern_size)
          expected.replace(offset + at, pattern_size, pattern);
        ok(fill(buffer.at(offset), pattern, size, stores));
        pattern.assign(pattern_size, '!');
        same(buffer.bytes(), expected);
      }
    }
  }
}

TEST_CASE("Policies hold on pinned memory", "[transfer][policy]") {
  NEEDS(CP_FEATURE_PINNED_MEMORY, CP_FEATURE_TRANSFER_POLICIES);
  const Buffer first(5000, 0, CP_MEMORY_KIND_PINNED);
  const Buffer middle(5000);
  const Buffer last(5000, 0, CP_MEMORY_KIND_PINNED);
  uint32_t seed = 0;
  for (const Policies& policies : each_pair()) {
    if (!transfer_policies().holds(policies)) continue;
    INFO(policies);
    const std::string bytes = random_bytes(5000, ++seed);
    first.write(bytes);
    ok(fill(last.at(), "ab", 5000, policies.stores));
    ok(copy(middle.at(), first.at(), 4996, policies));
    ok(copy(last.at(2), middle.at(), 4996, policies));
    same(last.bytes(), "ab" + bytes.substr(0, 4996) + "ab");
  }
}

TEST_CASE("Pageable memory takes a policy only where kernels reach it", "[transfer][policy]") {
  NEEDS(CP_FEATURE_EXECUTION, policies_on_transfers());
  const auto [loads, stores] = some_policies();
  const std::string bytes = random_bytes((17 << 20) + 3);
  std::string back(bytes.size(), '.');
  const Buffer buffer(bytes.size());
  ok(copy(buffer.at(), bytes.data(), bytes.size(), {0, stores}));
  ok(copy(back.data(), buffer.at(), back.size(), {loads, 0}));
  ok(cpQueueWait(queue()));
  same(back, bytes);

  if (has(CP_FEATURE_PAGEABLE_ACCESS, device())) {
    ok(copy(back.data(), &bytes[1], 1000, {loads, stores}));
  } else {
    fails(copy(buffer.at(), bytes.data(), 1000, {loads, 0}), CP_RESULT_ERROR_UNSUPPORTED, {"pageable"});
    fails(fill(back.data(), "x", 1000, stores), CP_RESULT_ERROR_UNSUPPORTED, {"pageable"});
    ok(copy(back.data(), &bytes[1], 1000, {loads | CP_ACCESS_BEST_EFFORT, stores | CP_ACCESS_BEST_EFFORT}));
  }
  ok(cpQueueWait(queue()));
  same(back.substr(0, 1001), bytes.substr(1, 1000) + bytes[1000]);
}

TEST_CASE("With best_effort a transfer takes the nearest policy, and reports it", "[transfer][policy]") {
  NEEDS(CP_FEATURE_EXECUTION, policies_on_transfers());
  const Policies policies{CP_ACCESS_BYPASS_L2 | CP_ACCESS_BEST_EFFORT,
                          CP_ACCESS_KEEP | CP_ACCESS_BEST_EFFORT};
  const Words words = random_words(1000);
  const Buffer from(words);
  const Buffer to(from.size());
  ok(copy(to.at(), from.at(), to.size(), policies));
  same(to.words(), words);
  Program program;
  ok(cpContextBuildTransfers(context(), device(), policies.loads, policies.stores, program.out()));
  const std::vector<cp_report_entry_t> entries = report(program);
  CHECK_FALSE(entries.empty());
  for (const cp_report_entry_t& entry : entries) {
    const bool offered = entry.kind == CP_ACCESS_KIND_LOAD ? transfer_policies().holds({policies.loads, 0})
                                                           : transfer_policies().holds({0, policies.stores});
    CHECK((entry.outcome == CP_OUTCOME_APPLIED) == offered);
  }
}

TEST_CASE("Transfers with policies are checked like any other", "[transfer][policy][no-results]") {
  NEEDS(CP_FEATURE_EXECUTION, policies_on_transfers());
  const Buffer buffer(100);
  const Policies policies = some_policies();
  ok(copy(nullptr, nullptr, 0, policies));
  ok(fill(nullptr, "x", 0, policies.stores));
  fails(copy(buffer.at(60), buffer.at(), 41, policies), CP_RESULT_ERROR_OUT_OF_BOUNDS, {"100"});
  fails(copy(buffer.at(9), buffer.at(), 10, policies), CP_RESULT_ERROR_INVALID_ARGUMENT, {"overlap"});
  fails(fill(buffer.at(), "abc", 100, policies.stores), CP_RESULT_ERROR_INVALID_ARGUMENT, {"multiple"});
  fails(copy(buffer.at(50), buffer.at(), 10, {CP_ACCESS_WRITE_THROUGH, 0}), CP_RESULT_ERROR_INVALID_POLICY,
        {"write_through"});
  fails(fill(buffer.at(), "x", 10, CP_ACCESS_KEEP | CP_ACCESS_STREAM), CP_RESULT_ERROR_INVALID_POLICY,
        {"keep", "stream"});
}

TEST_CASE("An offline device builds transfers", "[transfer][policy][offline][no-results]") {
  NEEDS(offline(), policies_on_transfers());
  const Context owner = make_context({offline_device()});
  check_report(owner, offline_device(), some_policies());
}

TEST_CASE("The program of a context's transfers outlives it", "[transfer][policy][no-results]") {
  NEEDS(policies_on_transfers());
  Program program;
  ok(cpContextBuildTransfers(make_context({device()}), device(), some_policies().loads, 0, program.out()));
  CHECK_FALSE(report(program).empty());
}

TEST_CASE("A graph replays transfers with policies", "[transfer][policy][graph]") {
  NEEDS(CP_FEATURE_GRAPHS, policies_on_transfers());
  const Buffer from(3000);
  const Buffer to(3003);
  Graph graph;
  ok(cpQueueBeginRecording(queue()));
  const cp_result_t filled = fill(to.at(), "xyz", 3003, some_policies().stores);
  const cp_result_t copied = copy(to.at(1), from.at(), 3000, some_policies());
  ok(cpQueueEndRecording(queue(), graph.out()));
  ok(filled);
  ok(copied);
  cp_graph_info_t info{};
  ok(cpGraphGetInfo(graph, &info));
  CHECK(info.command_count == 2);
  CHECK(info.launch_count == 0);
  for (const uint32_t seed : {1, 2}) {
    from.write(random_bytes(3000, seed));
    to.write(std::string(3003, '.'));
    ok(cpEnqueueGraph(queue(), graph));
    same(to.bytes(), 'x' + random_bytes(3000, seed) + "yz");
  }
}

TEST_CASE("Fill and copy with policies reach past 4 GiB", "[transfer][policy][large]") {
  constexpr uint64_t size = (uint64_t{4} << 30) + 4096;
  NEEDS(CP_FEATURE_EXECUTION, policies_on_transfers());
  NEEDS({property(CP_DEVICE_PROPERTY_FREE_MEMORY_BYTES) > size * 9 / 4, "9 GiB of free memory"});
  const Buffer first(size + 1);
  const Buffer second(size);
  // 2^31 and 2^32 leave different remainders by 5, so an index that wrapped would show.
  const std::string pattern = "abcde";
  const uint64_t filled = (size + 1) / 5 * 5;
  ok(cpEnqueueFill(queue(), first.at(filled), ".", 1, size + 1 - filled));
  ok(fill(first.at(), pattern, filled, some_policies().stores));
  ok(copy(second.at(), first.at(1), size, some_policies()));
  for (const uint64_t start : {uint64_t{0}, (uint64_t{1} << 31) - 32, (uint64_t{1} << 32) - 32, size - 64}) {
    std::string expected;
    for (uint64_t at = start + 1; at <= start + 64; ++at) expected += at < filled ? pattern[at % 5] : '.';
    same(second.bytes(start, 64), expected);
  }
}
