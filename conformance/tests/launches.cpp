// Launch shapes, arguments and attributes.
#include <algorithm>
#include <numeric>
#include <thread>

#include "harness/builds.hpp"

using namespace conformance;

namespace {

constexpr const char* attribute_kernels = R"(
  // Counts the blocks that saw all the others arrive.
  CP_KERNEL void meet(CP_GLOBAL uint32_t* counters, uint64_t patience) {
    cp_atomic_add(&counters[0], 1u);
    while (patience && cp_load_acquire(&counters[0]) < cp_grid_size(0)) --patience;
    if (patience) cp_atomic_add(&counters[1], 1u);
  }

  CP_KERNEL void cluster_ranks(CP_GLOBAL uint32_t* out) {
    uint32_t rank = 0, size = 0;
  #if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(size));
  #endif
    out[cp_block_id(0)] = size * 10 + rank;
  }

  CP_KERNEL void dependent_step(CP_GLOBAL uint32_t* data) {
  #if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
  #endif
    data[cp_global_id(0)] = data[cp_global_id(0)] * 2 + 1;
  })";

Kernel attribute_kernel(const char* name) { return get_kernel(shared_program(attribute_kernels), name); }

uint32_t limit(cp_device_property_t which) { return std::min<uint64_t>(property(which), UINT32_MAX); }

}  // namespace

TEST_CASE("A kernel runs on every device", "[launch]") {
  NEEDS(CP_FEATURE_EXECUTION);
  for (size_t i = 0; i < devices().size(); ++i) check_adds(basic_kernel(), i);
}

TEST_CASE("Every thread of a grid runs once", "[launch]") {
  const uint32_t widest =
      std::min(limit(CP_DEVICE_PROPERTY_MAX_BLOCK_X), limit(CP_DEVICE_PROPERTY_MAX_BLOCK_THREADS));
  for (const cp_launch_desc_t& desc :
       {shape(1, 1), shape(70000, 1), shape(3, widest), cp_launch_desc_t{nullptr, {5, 3, 2}, {7, 4, 3}},
        cp_launch_desc_t{nullptr, {1, 1, 9}, {1, 33, 1}}}) {
    const auto volume = [](cp_dim3_t size) { return size_t{size.x} * size.y * size.z; };
    Words expected(volume(desc.grid) * volume(desc.block) + 1);
    const Buffer out(expected);
    ok(launch(queue(), basic_kernel("number"), desc, out.at()));
    std::iota(expected.begin(), expected.end() - 1, 1);
    same(out.words(), expected);
  }
}

TEST_CASE("An empty grid runs nothing", "[launch]") {
  const Buffer out(Words{5});
  ok(launch(queue(), basic_kernel("number"), shape(0, 1), out.at()));
  same(out.words(), {5});
}

TEST_CASE("Arguments are copied before a launch returns, with or without sizes", "[launch]") {
  const Buffer data(Words(64));
  const Kernel add = basic_kernel();
  void* const pointer = data.at();
  const uint64_t count = 64;
  uint32_t addend = 0;
  const void* const arguments[] = {&pointer, &pointer, &addend, &count};
  cp_launch_desc_t desc = covering(count);
  desc.argument_count = 4;
  desc.arguments = arguments;
  cp_result_t result = CP_RESULT_SUCCESS;
  for (addend = 1; addend <= 10000 && !result; ++addend) result = cpEnqueueLaunch(queue(), add, &desc);
  ok(result);
  same(data.words(), Words(64, 10000 * 10001 / 2));
}

TEST_CASE("Arguments that do not fit the kernel are refused", "[launch][no-results]") {
  const Buffer data(4);
  const Kernel add = basic_kernel();
  const uint64_t count = 1;
  fails(launch(queue(), add, shape(1, 1), data.at(), data.at(), 1U), CP_RESULT_ERROR_INVALID_LAUNCH,
        {"add", "4", "3"});
  fails(launch(queue(), add, shape(1, 1), data.at(), data.at(), 1U, count, 1U),
        CP_RESULT_ERROR_INVALID_LAUNCH, {"add", "4", "5"});
  fails(launch(queue(), add, shape(1, 1), data.at(), data.at(), 1U, 1U), CP_RESULT_ERROR_INVALID_LAUNCH,
        {"add", "8", "4"});
  const void* const missing[] = {nullptr};
  cp_launch_desc_t desc = shape(1, 1);
  desc.argument_count = 1;
  desc.arguments = missing;
  fails(cpEnqueueLaunch(queue(), basic_kernel("number"), &desc), CP_RESULT_ERROR_INVALID_ARGUMENT, {"NULL"});
}

TEST_CASE("A shape beyond the device's limits is refused, and the queue lives on", "[launch][no-results]") {
  const Kernel add = basic_kernel();
  void* const nothing = nullptr;
  const auto run = [&](cp_dim3_t grid, cp_dim3_t block, uint32_t shared_bytes = 0) {
    return launch(queue(), add, {nullptr, grid, block, shared_bytes}, nothing, nothing, 0U, uint64_t{0});
  };
  constexpr cp_dim3_t one{1, 1, 1};
  for (const cp_dim3_t block : {cp_dim3_t{0, 1, 1},
                                {1, 0, 1},
                                {1, 1, 0},
                                {limit(CP_DEVICE_PROPERTY_MAX_BLOCK_X) + 1, 1, 1},
                                {1, limit(CP_DEVICE_PROPERTY_MAX_BLOCK_Y) + 1, 1},
                                {1, 1, limit(CP_DEVICE_PROPERTY_MAX_BLOCK_Z) + 1},
                                {limit(CP_DEVICE_PROPERTY_MAX_BLOCK_THREADS), 2, 1},
                                {1U << 31, 1U << 31, 4}}) {
    INFO("a block of " << block.x << " x " << block.y << " x " << block.z);
    fails(run(one, block), CP_RESULT_ERROR_INVALID_LAUNCH, {"block"});
  }
  for (const cp_dim3_t grid : {cp_dim3_t{limit(CP_DEVICE_PROPERTY_MAX_GRID_X) + 1, 1, 1},
                               {1, limit(CP_DEVICE_PROPERTY_MAX_GRID_Y) + 1, 1},
                               {1, 1, limit(CP_DEVICE_PROPERTY_MAX_GRID_Z) + 1}}) {
    // No size lies beyond a limit of UINT32_MAX.
    if (grid.x && grid.y && grid.z) fails(run(grid, one), CP_RESULT_ERROR_INVALID_LAUNCH, {"grid"});
  }
  fails(run(one, one, limit(CP_DEVICE_PROPERTY_MAX_SHARED_BYTES) + 1), CP_RESULT_ERROR_INVALID_LAUNCH,
        {"shared"});
  fails(run(one, one, UINT32_MAX), CP_RESULT_ERROR_INVALID_LAUNCH, {"shared"});
  ok(run(one, one));
  ok(cpQueueWait(queue()));
}

TEST_CASE("Enqueued kernels outlive their program's handles", "[launch]") {
  const uint64_t count = 256;
  const Buffer data{Words(count)};
  Kernel add = get_kernel(built(basic_image()), "add");
  const auto add_one = [&] { ok(launch(queue(), add, covering(count), data.at(), data.at(), 1U, count)); };
  add_one();  // A driver may load the kernel only now.
  Gate gate(queue());
  add_one();
  // The release may wait for the kernel, or leave the code loaded until later.
  const std::jthread releasing([&] { add.reset(); });
  gate.linger();
  gate.open();
  same(data.words(), Words(count, 2));
}

TEST_CASE("All blocks of a cooperative launch run at once", "[launch]") {
  NEEDS(CP_FEATURE_COOPERATIVE_LAUNCH, source());
  const Kernel meet = attribute_kernel("meet");
  const uint32_t blocks = cooperative_blocks(meet);
  const Buffer counters(Words(2));
  cp_launch_desc_t desc = shape(blocks, 1);
  desc.flags = CP_LAUNCH_COOPERATIVE;
  ok(launch(queue(), meet, desc, counters.at(), patience()));
  same(counters.words(), {blocks, blocks});

  desc.grid.x = has(CP_FEATURE_OCCUPANCY) ? blocks + 1 : 1 << 24;
  fails(launch(queue(), meet, desc, counters.at(), uint64_t{0}), CP_RESULT_ERROR_INVALID_LAUNCH,
        {"cooperative"});
}

TEST_CASE("Blocks are grouped into clusters", "[launch]") {
  NEEDS(CP_FEATURE_CLUSTER_LAUNCH, source());
  const Kernel ranks = attribute_kernel("cluster_ranks");
  const Buffer out(Words(8));
  cp_launch_cluster_t cluster{nullptr, CP_EXTENSION_LAUNCH_CLUSTER, {4, 1, 1}};
  cp_launch_desc_t desc = shape(8, 1);
  desc.next = &cluster;
  ok(launch(queue(), ranks, desc, out.at()));
  same(out.words(), {40, 41, 42, 43, 40, 41, 42, 43});

  for (const cp_dim3_t size : {cp_dim3_t{3, 1, 1}, {0, 1, 1}, {2, 2, 1}}) {
    cluster.size = size;
    fails(launch(queue(), ranks, desc, out.at()), CP_RESULT_ERROR_INVALID_LAUNCH, {"cluster"});
  }
  cluster.size = {2, 1, 1};
  cluster.next = &cluster;
  fails(launch(queue(), ranks, desc, out.at()), CP_RESULT_ERROR_INVALID_ARGUMENT, {"twice"});
}

TEST_CASE("A chain of dependent launches sees each earlier result", "[launch]") {
  NEEDS(CP_FEATURE_DEPENDENT_LAUNCH, source());
  const Kernel step = attribute_kernel("dependent_step");
  const Buffer data(Words(1 << 16));
  cp_launch_desc_t desc = covering(1 << 16);
  desc.flags = CP_LAUNCH_DEPENDENT;
  for (int i = 0; i < 16; ++i) ok(launch(queue(), step, desc, data.at()));
  same(data.words(), Words(1 << 16, 0xFFFF));
}

TEST_CASE("A cache window changes no result, and has limits", "[launch][policy]") {
  NEEDS(CP_FEATURE_L2_WINDOW);
  const uint64_t count = 1 << 16;
  const Words values = random_words(count);
  const Buffer in(values);
  const Buffer out(in.size());
  const auto run = [&](const void* pointer, size_t size) {
    const cp_launch_l2_window_t window{nullptr, CP_EXTENSION_LAUNCH_L2_WINDOW, pointer, size};
    cp_launch_desc_t desc = covering(count);
    desc.next = &window;
    return launch(queue(), basic_kernel(), desc, in.at(), out.at(), 9U, count);
  };
  ok(run(in.at(), in.size()));
  same(out.words(), plus(values, 9));
  ok(cpContextResetKeptLines(context(), device()));
  same(in.words(), values);
  fails(run(in.at(4), in.size()), CP_RESULT_ERROR_OUT_OF_BOUNDS);
  const Buffer too_long(property(CP_DEVICE_PROPERTY_MAX_L2_WINDOW_BYTES) + 1);
  fails(run(too_long.at(), too_long.size()), CP_RESULT_ERROR_INVALID_LAUNCH, {"window"});
}
