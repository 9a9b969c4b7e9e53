// A policy never changes what a race-free kernel computes.
#include "harness/builds.hpp"

using namespace conformance;

namespace {

// Two blocks take turns: one writes the data and raises a flag, and the other checks it and answers.
constexpr const char* exchange_source = R"(
  #if defined(__CUDA_ARCH__) && !defined(__CP_HOST__) && SHARED_CACHE_LOADS
  #define READ(p) __ldcg(p)
  #define POLL(p) (*(volatile uint32_t*)(p))
  #else
  #define READ(p) (*(p))
  #define POLL(p) cp_load_acquire(p)
  #endif
  CP_KERNEL void exchange(CP_GLOBAL uint32_t* data, CP_GLOBAL uint32_t* flags, uint64_t patience) {
    const bool producer = cp_block_id(0) == 0;
    for (uint32_t round = 1; round <= 50; ++round) {
      while (patience && POLL(&flags[producer]) != round - producer) --patience;
      if (!patience) return;
      for (uint32_t i = 0; i < 64; ++i) {
        if (producer) data[i] = round + i;
        else if (READ(&data[i]) != round + i) cp_atomic_add(&flags[2], 1u);
      }
      cp_store_release(&flags[!producer], round);
    }
  })";

// Weights are staged in shared memory one tile ahead, by cp.async where the target has it.
constexpr const char* matmul_source = R"(
  CP_DEVICE inline void stage(CP_LOCAL uint32_t* to, CP_GLOBAL const uint32_t* from) {
  #if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                 :: "r"((uint32_t)__cvta_generic_to_shared(to)), "l"(__cvta_generic_to_global(from)) : "memory");
  #else
    for (int i = 0; i < 4; ++i) to[i] = from[i];
  #endif
  }
  CP_DEVICE inline void await_tile() {
  #if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
  #endif
    cp_barrier();
  }
  template <int Rows>
  __global__ void matmul(CP_GLOBAL const uint32_t* a, CP_GLOBAL const uint32_t* w, CP_GLOBAL uint32_t* c,
                         uint32_t depth) {
    CP_SHARED __attribute__((aligned(16))) uint32_t tiles[2][Rows * 64];
    const uint32_t t = cp_thread_id(0);
    uint32_t sum = 0;
    for (uint32_t k = 0; k <= depth; k += Rows) {
      const uint32_t side = k / Rows % 2;
      for (uint32_t i = 4 * t; k < depth && i < Rows * 64; i += 256) stage(&tiles[side][i], &w[k * 64 + i]);
      for (uint32_t r = 0; k > 0 && r < Rows; ++r) {
        sum += a[cp_block_id(0) * depth + k - Rows + r] * tiles[!side][r * 64 + t];
      }
      await_tile();
    }
    c[cp_global_id(0)] = sum;
  }
  template __global__ void matmul<4>(const uint32_t*, const uint32_t*, uint32_t*, uint32_t);
  template __global__ void matmul<16>(const uint32_t*, const uint32_t*, uint32_t*, uint32_t);
  template __global__ void matmul<64>(const uint32_t*, const uint32_t*, uint32_t*, uint32_t);)";

}  // namespace

TEST_CASE("A consumer never sees stale data under stream", "[policy]") {
  NEEDS(policies(), CP_FEATURE_COOPERATIVE_LAUNCH);
  for (const std::string shared_cache_loads : {"0", "1"}) {
    INFO("SHARED_CACHE_LOADS=" << shared_cache_loads);
    const Program program = built(
        exchange_source, {.options = {"-DSHARED_CACHE_LOADS=" + shared_cache_loads},
                          .policies = {"exchange:0=stream,best_effort", "exchange:1=stream,best_effort"}});
    for (const cp_report_entry_t& entry : report(program)) {
      if (entry.operand == std::string("1")) CHECK(entry.outcome == CP_OUTCOME_PRESERVED);
      if (*entry.after && std::string(entry.before).find(".cg") != std::string::npos) {
        CHECK_THAT(entry.after, contains(".cg"));
      }
    }
    const Kernel exchange = get_kernel(program, "exchange");
    NEEDS({cooperative_blocks(exchange) >= 2, "room for two blocks at once"});
    const Buffer data(Words(64));
    const Buffer flags(Words(3));
    cp_launch_desc_t desc = shape(2, 1);
    desc.flags = CP_LAUNCH_COOPERATIVE;
    ok(launch(queue(), exchange, desc, data.at(), flags.at(), patience()));
    same(flags.words(), {50, 50, 0});
  }
}

TEST_CASE("Operands that alias give the same result under every load policy", "[policy]") {
  NEEDS(policies(), CP_FEATURE_VARIANTS);
  Request request;
  for (const PolicyFlag& flag : all_policy_flags()) {
    if (!flag.advertised || flag.side != CP_ACCESS_KIND_LOAD) continue;
    request.variants.push_back({"with_" + flag.name.substr(5), {"climb:in=" + flag.name}});
  }
  const Program program = built(R"(
    CP_KERNEL void climb(CP_GLOBAL const uint32_t* in, CP_GLOBAL uint32_t* out, uint32_t steps) {
      const uint64_t i = cp_global_id(0);
      for (uint32_t step = 0; step < steps; ++step) out[i] = in[i] + 1;
    })",
                                request);
  for (const Request::Variant& variant : request.variants) {
    INFO(variant.name);
    const Words values = random_words(1024);
    const Buffer data(values);
    ok(launch(queue(), get_variant(get_kernel(program, "climb"), variant.name.c_str()), covering(1024),
              data.at(), data.at(), 9U));
    same(data.words(), plus(values, 9));
  }
}

TEST_CASE("A pipelined matmul with streamed weights is exact at each tile size", "[policy]") {
  NEEDS(policies());
  constexpr uint32_t rows = 8;
  constexpr uint32_t depth = 256;
  const Words a = random_words(rows * depth, 1);
  const Words w = random_words(depth * 64, 2);
  Words expected(rows * 64);
  for (size_t i = 0; i < expected.size(); ++i) {
    for (size_t k = 0; k < depth; ++k) expected[i] += a[i / 64 * depth + k] * w[k * 64 + i % 64];
  }
  const Program program = built(matmul_source, {.policies = {"matmul:1=" + some_flag(CP_ACCESS_KIND_LOAD)}});
  const Buffer activations(a);
  const Buffer weights(w);
  for (const std::string tile : {"4", "16", "64"}) {
    INFO("tiles of " << tile << " rows");
    CHECK_THAT(output(program, CP_OUTPUT_REPORT), contains("matmul<" + tile + ">"));
    const Buffer c(Words(expected.size()));
    ok(launch(queue(), get_kernel(program, "matmul<" + tile + ">"), shape(rows, 64), activations.at(),
              weights.at(), c.at(), depth));
    same(c.words(), expected);
  }
}
