// Threads that depend on each other give the same results on the host as on an NVIDIA GPU.
#include <cp/cp.hpp>
#include <functional>

#include "catch.hpp"

namespace {

constexpr int threads = 64;

struct Case {
  const char* kernel;
  std::function<unsigned(int)> expected;  // For each element of `out`.
  int first = 0;
  int count = threads;
  bool host_only = false;  // It needs lanes to meet again where GPUs since sm_70 let them go on alone.
};

int sum_of_thirds(int t) {
  int sum = 0;
  for (int other = t / 32 * 32; other < t / 32 * 32 + 32; ++other) sum += other % 3 == 0 ? other : 0;
  return sum;
}

std::vector<Case> cases() {
  return {
      {"unset_in_other_lanes", [](int t) { return t % 32 == 0 ? 5 : 0; }},
      {"two_call_sites", [](int) { return 0xAAAAAAAF; }},
      {"half_warps", [](int t) { return ((t ^ 16) & ~15) + (t + (t & 16 ? 1 : 3)) % 16; }},
      {"some_lanes", [](int t) { return t % 3 != 0 ? 0 : sum_of_thirds(t) * 1000 - (t < 32 ? 30 : 63) + 1; }},
      {"active_lanes", [](int t) { return t % 4 == 1 ? 0x22U << (t & 24) : 0; }},
      {"far_shuffles", [](int t) { return (t % 32 < 31 ? t + 1 : t) * 1000 + (t % 32 >= 2 ? t - 2 : t); }},
      {"volatile_sum", [](int) { return 64; }, 0, 1},
      {"volatile_scan", [](int t) { return (t % 32 < 20 ? t % 32 + 1 : 1) * 100 + 20; }},
      {"plain_sum", [](int t) { return t < 32 ? 496 : 1520; }},
      {"plain_transpose", [](int t) { return t % 8 * (t / 8 * 64 + 28); }},
      {"two_block_sums", [](int) { return 2016 * 65; }},
      {"fence_for_the_warp", [](int t) { return t % 32 == 0 ? 2 : 7 + (t % 32 == 31); }},
      {"store_in_branch", [](int t) { return (t < 32 ? 107 : 139) * (t % 32 == 7 ? 2 : 1); }},
      {"uneven_rounds", [](int) { return 997; }, 0, threads, true},
      {"sum_after_wait", [](int) { return 32; }},
      {"last_to_first", [](int t) { return 63 - t; }},
      {"locked_sum", [](int) { return 63 * 64; }, 0, 1},
      {"wait_for_other_warp", [](int t) { return t / 32 * 32 + 5; }},
      {"two_barriers", [](int) { return 7; }, threads, 32},
      {"wrapped_index", [](int) { return 2; }},
  };
}

void check_cases(const cp::Device& device, const std::vector<std::string>& options) {
  const cp::Context context(device);
  const cp::Program program(context, cp::Image::from_file("test/warps/kernels.cu"));
  program.build({.options = options});
  const cp::Queue queue(context);
  const cp::Buffer<unsigned> out(context, 2 * threads);
  for (const auto& [kernel, expected, first, count, host_only] : cases()) {
    if (host_only && std::string_view(device.adapter()) != "host") continue;
    CAPTURE(device.adapter(), options, kernel);
    queue.fill(out, 0);
    queue.launch(program.kernel(kernel), {1, threads}, out);
    const std::vector<unsigned> all = queue.read(out);
    std::vector<unsigned> wanted(count);
    for (int i = 0; i < count; ++i) wanted[i] = expected(i);
    CHECK(std::vector(all.begin() + first, all.begin() + first + count) == wanted);
  }
  constexpr unsigned blocks = 8 * 5;
  std::vector<unsigned> wanted(2 * threads);
  std::fill_n(wanted.begin(), 1 + blocks, 1);
  wanted[0] = blocks;
  queue.fill(out, 0);
  queue.launch(program.kernel("all_blocks_meet"), {{8, 5}, threads}, out);
  CHECK(queue.read(out) == wanted);
}

}  // namespace

TEST_CASE("Warps meet, run in step and wait for each other") {
  bool ran = false;
  for (const cp::Device& device : cp::Device::all()) {
    const std::string_view adapter = device.adapter();
    if (adapter != "host" && adapter != "cuda") continue;
    check_cases(device, {});
    if (adapter == "host") {
      for (const char* option : {"-O1", "-G", "-march=x86-64"}) check_cases(device, {option});
    }
    ran = true;
  }
  CHECK(ran);
}
