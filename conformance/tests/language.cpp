// What <cp/kernel.h> promises, and what a build says about its kernels.
#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>

#include "harness/builds.hpp"

using namespace conformance;

namespace {

constexpr const char* kernels = R"(
  CP_KERNEL void nothing() {}

  struct Mixed { char tag; double weight; uint16_t parts[3]; };
  CP_KERNEL void echo(uint8_t a, Mixed b, int16_t c, float d, CP_GLOBAL uint32_t* out, uint64_t e) {
    out[0] = a; out[1] = b.tag; out[2] = (uint32_t)b.weight; out[3] = b.parts[2];
    out[4] = -c; out[5] = (uint32_t)d; out[6] = (uint32_t)(e >> 32);
  }

  CP_KERNEL void block_sums(CP_GLOBAL const uint32_t* in, CP_GLOBAL uint32_t* out) {
    CP_SHARED uint32_t partial[128];
    const uint32_t t = cp_thread_id(0);
    partial[t] = in[cp_global_id(0)];
    for (uint32_t half = 64; half > 0; half /= 2) {
      cp_barrier();
      if (t < half) partial[t] += partial[t + half];
    }
    if (t == 0) out[cp_block_id(0)] = partial[0];
  }

  CP_KERNEL void reverse(CP_GLOBAL uint32_t* data, uint32_t count) {
    CP_DYNAMIC_SHARED(uint32_t, staged);
    CP_SHARED uint32_t last;
    data += cp_block_id(0) * count;
    if (cp_thread_id(0) == 0) last = count - 1;
    for (uint32_t i = cp_thread_id(0); i < count; i += cp_block_size(0)) staged[i] = data[i];
    cp_barrier();
    for (uint32_t i = cp_thread_id(0); i < count; i += cp_block_size(0)) data[i] = staged[last - i];
  }

  struct Totals { uint64_t wide; double real; float single; int low, high; uint32_t swapped, winners, owner, local; };
  CP_KERNEL void tally(CP_GLOBAL Totals* totals) {
    CP_SHARED uint32_t arrived;
    if (cp_thread_id(0) == 0) arrived = 0;
    cp_barrier();
    const uint32_t id = (uint32_t)cp_global_id(0);
    cp_atomic_add(&totals->wide, (uint64_t)1 << 32);
    cp_atomic_add(&totals->real, 0.5);
    cp_atomic_add(&totals->single, 2.0f);
    cp_atomic_min(&totals->low, -(int)id);
    cp_atomic_max(&totals->high, (int)id - 5);
    if (cp_atomic_exchange(&totals->swapped, 7u) == 0) cp_atomic_add(&totals->winners, 1u);
    if (cp_atomic_compare_exchange(&totals->owner, 0u, id + 1) == 0) cp_atomic_add(&totals->winners, 1u);
    cp_atomic_add(&arrived, 1u);
    cp_fence_block();
    cp_fence_device();
    cp_barrier();
    if (cp_thread_id(0) == 0) cp_atomic_add(&totals->local, arrived);
    cp_fence_system();
  }

  namespace ns {
  template <int N> __global__ void constant(CP_GLOBAL uint32_t* out) { *out = N; }
  template __global__ void constant<3>(CP_GLOBAL uint32_t*);
  template __global__ void constant<4>(CP_GLOBAL uint32_t*);
  __global__ void overloaded(CP_GLOBAL uint32_t* out) { *out = 1; }
  __global__ void overloaded(CP_GLOBAL float* out) { *out = 2; }
  })";

Kernel kernel_named(const char* name) { return get_kernel(shared_program(kernels), name); }

uint64_t kernel_property(cp_kernel_handle_t kernel, cp_kernel_property_t which) {
  uint64_t value = 0;
  ok(cpKernelGetProperty(kernel, device(), which, &value));
  return value;
}

void check_reverses(uint32_t count, uint32_t threads) {
  Words values = random_words(size_t{count} * 3);
  const Buffer data(values);
  ok(launch(queue(), kernel_named("reverse"), shape(3, threads, count * 4), data.at(), count));
  for (auto part = values.begin(); part != values.end(); part += count) std::reverse(part, part + count);
  same(data.words(), values);
}

}  // namespace

TEST_CASE("Arguments of any size and alignment arrive", "[language]") {
  NEEDS(source());
  ok(launch(queue(), kernel_named("nothing"), shape(2, 2)));
  const struct {
    char tag;
    double weight;
    uint16_t parts[3];
  } mixed{2, 3.5, {0, 0, 4}};
  const Buffer out(Words(7));
  ok(launch(queue(), kernel_named("echo"), shape(1, 1), uint8_t{1}, mixed, int16_t{-5}, 6.5F, out.at(),
            uint64_t{7} << 32));
  same(out.words(), {1, 2, 3, 4, 5, 6, 7});
}

TEST_CASE("A block's threads share memory across barriers", "[language]") {
  NEEDS(source());
  const Words values = random_words(128 * 300);
  Words sums(300);
  const Buffer in(values);
  const Buffer out(sums);
  ok(launch(queue(), kernel_named("block_sums"), shape(300, 128), in.at(), out.at()));
  for (size_t i = 0; i < values.size(); ++i) sums[i / 128] += values[i];
  same(out.words(), sums);
}

TEST_CASE("Dynamic shared memory reaches the device's limit", "[language]") {
  NEEDS(source());
  check_reverses(100, 33);
  check_reverses((property(CP_DEVICE_PROPERTY_MAX_SHARED_BYTES) - 1024) / 4, 128);
  check_reverses(7, 64);
}

TEST_CASE("Atomics hold across the device", "[language]") {
  NEEDS(source());
  struct {
    uint64_t wide;
    double real;
    float single;
    int low, high;
    uint32_t swapped, winners, owner, local;
  } totals{};
  const Buffer buffer(Words(sizeof totals / 4));
  ok(launch(queue(), kernel_named("tally"), shape(100, 100), buffer.at()));
  std::memcpy(&totals, buffer.bytes().data(), sizeof totals);
  CHECK(totals.wide == uint64_t{10000} << 32);
  CHECK(totals.real == 5000);
  CHECK(totals.single == 20000);
  CHECK(totals.low == -9999);
  CHECK(totals.high == 9994);
  CHECK(totals.swapped == 7);
  CHECK(totals.winners == 2);
  CHECK(totals.local == 10000);
}

TEST_CASE("A kernel is found by its symbol or a demangled name", "[language]") {
  NEEDS(source());
  CHECK(result_of(kernel_named("ns::constant<3>")) == 3);
  CHECK(result_of(kernel_named("_ZN2ns8constantILi4EEEvPj")) == 4);
  Kernel kernel;
  fails(cpProgramGetKernel(shared_program(kernels), "ns::overloaded", kernel.out()),
        CP_RESULT_ERROR_INVALID_ARGUMENT, {"ns::overloaded"});
}

TEST_CASE("A build lists its kernels and their parameters", "[language][no-results]") {
  NEEDS(CP_FEATURE_REFLECTION, source());
  const auto all = listed(cpProgramListKernels, shared_program(kernels), device());
  CHECK(all.size() == 9);
  std::map<std::string, cp_kernel_info_t> by_name;
  for (const cp_kernel_info_t& info : all) {
    by_name[info.name] = info;
    CHECK(std::string(info.variant).empty());
  }
  CHECK(by_name.at("ns::constant<3>").symbol == std::string("_ZN2ns8constantILi3EEEvPj"));
  CHECK(by_name.at("nothing").parameter_count == 0);
  const cp_kernel_info_t& echo = by_name.at("echo");
  std::string parameters;
  for (uint32_t i = 0; i < echo.parameter_count; ++i) {
    parameters += echo.parameters[i].name + (':' + std::to_string(echo.parameters[i].size)) + ' ';
  }
  CHECK(parameters == "a:1 b:24 c:2 d:4 out:8 e:8 ");
}

TEST_CASE("A kernel's limits are the ones that launches meet", "[language]") {
  NEEDS(CP_FEATURE_OCCUPANCY, source());
  CHECK(kernel_property(kernel_named("block_sums"), CP_KERNEL_PROPERTY_STATIC_SHARED_BYTES) >= 512);
  CHECK(kernel_property(kernel_named("nothing"), CP_KERNEL_PROPERTY_STATIC_SHARED_BYTES) == 0);
  const Kernel reverse = kernel_named("reverse");
  CHECK(kernel_property(reverse, CP_KERNEL_PROPERTY_REGISTERS) < 1024);
  CHECK(kernel_property(reverse, CP_KERNEL_PROPERTY_LOCAL_BYTES) < 1024);
  const uint32_t threads = kernel_property(reverse, CP_KERNEL_PROPERTY_MAX_BLOCK_THREADS);
  const uint32_t bytes = kernel_property(reverse, CP_KERNEL_PROPERTY_MAX_DYNAMIC_SHARED_BYTES);
  CHECK(bytes + kernel_property(reverse, CP_KERNEL_PROPERTY_STATIC_SHARED_BYTES) <=
        property(CP_DEVICE_PROPERTY_MAX_SHARED_BYTES));
  check_reverses(bytes / 4, threads);
  const Buffer data(4);
  fails(launch(queue(), reverse, shape(1, 1, bytes + 1), data.at(), 0U), CP_RESULT_ERROR_INVALID_LAUNCH,
        {"shared"});

  const auto occupancy = [&](uint32_t block_threads, uint32_t shared_bytes) {
    uint32_t blocks = 0;
    ok(cpKernelGetOccupancy(reverse, device(), block_threads, shared_bytes, &blocks));
    return blocks;
  };
  CHECK(occupancy(threads, bytes) >= 1);
  CHECK(occupancy(64, 0) >= occupancy(threads, bytes));
  CHECK(occupancy(threads + 1, 0) == 0);
  CHECK(occupancy(64, bytes + 1) == 0);

  uint32_t suggested = 0;
  ok(cpKernelSuggestBlockSize(reverse, device(), 400, &suggested));
  CHECK(occupancy(suggested, 400) >= 1);
  check_reverses(100, suggested);
}
