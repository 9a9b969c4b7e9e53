// Allocation, queries, registration and advice.
#include <algorithm>
#include <cstring>

#include "harness/builds.hpp"

using namespace conformance;

namespace {

cp_memory_info_t info_of(const void* pointer) {
  cp_memory_info_t info{};
  ok(cpMemGetInfo(context(), pointer, &info));
  return info;
}

// Every device's kernel changes the memory in place, and the host sees that with no copy.
void check_shared_with_host(void* memory, uint64_t count) {
  auto* const words = static_cast<uint32_t*>(memory);
  const Words values = random_words(count);
  std::ranges::copy(values, words);
  for (size_t i = 0; i < devices().size(); ++i) {
    ok(launch(queue(i), basic_kernel(), covering(count), words, words, 3U, count));
    ok(cpQueueWait(queue(i)));
    same(Words(words, words + count), plus(values, 3 * (i + 1)));
  }
}

}  // namespace

TEST_CASE("Device memory is aligned, and found by any address in it", "[memory][no-results]") {
  NEEDS(CP_FEATURE_EXECUTION);
  for (size_t i = 0; i < devices().size(); ++i) {
    for (const size_t size : {1, 257, 3 << 20}) {
      const Buffer buffer(size, i);
      CHECK(reinterpret_cast<uintptr_t>(buffer.at()) % 256 == 0);
      for (const size_t offset : {size_t{0}, size / 2, size - 1}) {
        const cp_memory_info_t info = info_of(buffer.at(offset));
        CHECK(info.kind == CP_MEMORY_KIND_DEVICE);
        CHECK(info.device == device(i));
        CHECK(info.base == static_cast<void*>(buffer.at()));
        CHECK(info.size == size);
      }
    }
  }
}

TEST_CASE("With no descriptor, memory is the first device's", "[memory][no-results]") {
  void* pointer = nullptr;
  ok(cpMemAlloc(context(), 64, nullptr, &pointer));
  CHECK(info_of(pointer).kind == CP_MEMORY_KIND_DEVICE);
  CHECK(info_of(pointer).device == device(0));
  ok(cpMemFree(context(), pointer));
}

TEST_CASE("Other addresses are pageable", "[memory][no-results]") {
  const int local = 0;
  for (const void* pointer : {static_cast<const void*>(&local), static_cast<const void*>(nullptr)}) {
    const cp_memory_info_t info = info_of(pointer);
    CHECK(info.kind == CP_MEMORY_KIND_PAGEABLE);
    CHECK(info.base == nullptr);
    CHECK(info.device == nullptr);
  }
}

TEST_CASE("Bad allocations and frees are refused", "[memory][no-results]") {
  void* pointer = nullptr;
  for (const size_t size : {size_t{1} << 60, SIZE_MAX}) {
    fails(cpMemAlloc(context(), size, nullptr, &pointer), CP_RESULT_ERROR_OUT_OF_MEMORY);
  }
  for (const auto kind : {CP_MEMORY_KIND_REGISTERED, CP_MEMORY_KIND_PAGEABLE}) {
    const cp_memory_desc_t desc{.kind = kind};
    fails(cpMemAlloc(context(), 16, &desc, &pointer), CP_RESULT_ERROR_INVALID_ARGUMENT);
  }
  ok(cpMemAlloc(context(), 1024, nullptr, &pointer));
  int local = 0;
  fails(cpMemFree(context(), &local), CP_RESULT_ERROR_INVALID_ARGUMENT);
  fails(cpMemFree(context(), static_cast<char*>(pointer) + 256), CP_RESULT_ERROR_INVALID_ARGUMENT);
  fails(cpMemFree(make_context({device()}), pointer), CP_RESULT_ERROR_INVALID_ARGUMENT);
  ok(cpMemFree(context(), pointer));
  fails(cpMemFree(context(), pointer), CP_RESULT_ERROR_INVALID_ARGUMENT);
}

TEST_CASE("An allocation takes the policies that its device lists, and no others", "[memory][policy]") {
  cp_access_flags_t loads = 0;
  cp_access_flags_t stores = 0;
  ok(cpDeviceGetPolicies(device(), CP_POLICY_SITE_ALLOCATION, &loads, &stores));
  CHECK(loads == stores);
  CHECK((loads != 0) == has(CP_FEATURE_ALLOCATION_POLICIES, device()));
  NEEDS(CP_FEATURE_ALLOCATION_POLICIES);
  const Words values = random_words(1000);
  const uint64_t count = values.size();
  for (cp_access_flags_t flag = 1; flag <= CP_ACCESS_BEST_EFFORT; flag <<= 1) {
    CAPTURE(flag);
    void* pointer = nullptr;
    const cp_memory_desc_t desc{.policy = flag};
    if (!(loads & flag)) {
      fails(cpMemAlloc(context(), count * 4, &desc, &pointer), CP_RESULT_ERROR_UNSUPPORTED);
      continue;
    }
    ok(cpMemAlloc(context(), count * 4, &desc, &pointer));
    CHECK(info_of(pointer).kind == CP_MEMORY_KIND_DEVICE);
    Words result(count);
    ok(cpEnqueueCopy(queue(), pointer, values.data(), count * 4));
    ok(launch(queue(), basic_kernel(), covering(count), pointer, pointer, 3U, count));
    ok(cpEnqueueCopy(queue(), result.data(), pointer, count * 4));
    ok(cpQueueWait(queue()));
    same(result, plus(values, 3));
    ok(cpMemFree(context(), pointer));
    const cp_memory_desc_t pinned{.kind = CP_MEMORY_KIND_PINNED, .policy = flag};
    fails(cpMemAlloc(context(), 16, &pinned, &pointer), CP_RESULT_ERROR_UNSUPPORTED);
  }
}

TEST_CASE("Kernels reach pinned memory", "[memory]") {
  NEEDS(CP_FEATURE_PINNED_MEMORY);
  const Buffer pinned(40000, 0, CP_MEMORY_KIND_PINNED);
  CHECK(reinterpret_cast<uintptr_t>(pinned.at()) % 256 == 0);
  CHECK(info_of(pinned.at(39999)).kind == CP_MEMORY_KIND_PINNED);
  CHECK(info_of(pinned.at(39999)).size == 40000);
  check_shared_with_host(pinned.at(), 10000);
}

TEST_CASE("Host and kernels share managed memory", "[memory][managed]") {
  NEEDS(CP_FEATURE_MANAGED_MEMORY);
  const Buffer managed(40000, 0, CP_MEMORY_KIND_MANAGED);
  CHECK(info_of(managed.at(100)).kind == CP_MEMORY_KIND_MANAGED);
  CHECK(info_of(managed.at(100)).base == static_cast<void*>(managed.at()));
  check_shared_with_host(managed.at(), 10000);
}

TEST_CASE("Advice and prefetch change no result", "[memory][managed]") {
  NEEDS(CP_FEATURE_MEMORY_ADVICE, CP_FEATURE_MANAGED_MEMORY);
  const Buffer managed(1 << 16, 0, CP_MEMORY_KIND_MANAGED);
  for (cp_device_handle_t location : Devices{device(), nullptr}) {
    for (const auto advice : {CP_ADVICE_READ_MOSTLY, CP_ADVICE_PREFERRED_LOCATION, CP_ADVICE_ACCESSED_BY}) {
      const cp_result_t advised = cpMemAdvise(context(), managed.at(), managed.size(), advice, location);
      // Level Zero before 1.5 has no way to prefer the host.
      const bool may_refuse =
          advice == CP_ADVICE_PREFERRED_LOCATION && !location && label(device()).starts_with("level_zero");
      if (!may_refuse || advised != CP_RESULT_ERROR_UNSUPPORTED) ok(advised);
      ok(cpEnqueuePrefetch(queue(), managed.at(), managed.size(), location));
      ok(cpQueueWait(queue()));
      check_shared_with_host(managed.at(), managed.size() / 4);
      ok(cpMemAdvise(context(), managed.at(), managed.size(), CP_ADVICE_NONE, location));
    }
  }
  ok(cpMemAdvise(context(), nullptr, 0, CP_ADVICE_READ_MOSTLY, nullptr));
  ok(cpEnqueuePrefetch(queue(), nullptr, 0, nullptr));
  fails(cpMemAdvise(context(), managed.at(1), managed.size(), CP_ADVICE_READ_MOSTLY, nullptr),
        CP_RESULT_ERROR_OUT_OF_BOUNDS);
  fails(cpEnqueuePrefetch(queue(), managed.at(1), managed.size(), nullptr), CP_RESULT_ERROR_OUT_OF_BOUNDS);

  const Buffer unmanaged(256);
  fails(cpMemAdvise(context(), unmanaged.at(), 256, CP_ADVICE_READ_MOSTLY, nullptr),
        CP_RESULT_ERROR_INVALID_ARGUMENT, {"managed"});
  fails(cpEnqueuePrefetch(queue(), unmanaged.at(), 256, nullptr), CP_RESULT_ERROR_INVALID_ARGUMENT,
        {"managed"});
}

TEST_CASE("Kernels reach pageable memory", "[memory]") {
  NEEDS(CP_FEATURE_PAGEABLE_ACCESS);
  Words memory(10000);
  check_shared_with_host(memory.data(), memory.size());
}

TEST_CASE("Kernels reach registered memory, and its neighbour in the page", "[memory]") {
  NEEDS(CP_FEATURE_HOST_REGISTRATION);
  Words memory(4000);
  uint32_t* const first = &memory[1];
  uint32_t* const second = &memory[2001];
  ok(cpMemRegister(context(), first, 8000));
  ok(cpMemRegister(context(), second, 400));
  const cp_memory_info_t info = info_of(first + 1999);
  CHECK(info.kind == CP_MEMORY_KIND_REGISTERED);
  CHECK(info.base == first);
  CHECK(info.size == 8000);
  check_shared_with_host(first, 2000);
  ok(cpMemUnregister(context(), first));
  CHECK(info_of(first).kind == CP_MEMORY_KIND_PAGEABLE);
  check_shared_with_host(second, 100);
  ok(cpMemUnregister(context(), second));
}

TEST_CASE("Bad registrations are refused", "[memory][no-results]") {
  NEEDS(CP_FEATURE_HOST_REGISTRATION);
  std::string memory(10000, 'x');
  char* const start = &memory[1000];
  ok(cpMemRegister(context(), start, 1000));
  for (const int offset : {0, -999, 999}) {
    fails(cpMemRegister(context(), start + offset, 1000), CP_RESULT_ERROR_INVALID_ARGUMENT, {"overlap"});
  }
  fails(cpMemUnregister(context(), start + 1), CP_RESULT_ERROR_INVALID_ARGUMENT);
  fails(cpMemFree(context(), start), CP_RESULT_ERROR_INVALID_ARGUMENT);
  ok(cpMemUnregister(context(), start));
  fails(cpMemUnregister(context(), start), CP_RESULT_ERROR_INVALID_ARGUMENT);
  const Buffer allocated(256);
  fails(cpMemUnregister(context(), allocated.at()), CP_RESULT_ERROR_INVALID_ARGUMENT);
}
