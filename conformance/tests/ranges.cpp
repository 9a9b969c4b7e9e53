// Policy lines that hold for a range of launch sizes.
#include "harness/builds.hpp"

using namespace conformance;

namespace {

// A policy never changes a result, so these stand in for a kernel and its clones, and tell which of them ran.
constexpr const char* telling_clones = R"(
  CP_KERNEL void tell(CP_GLOBAL uint32_t* out) { if (cp_global_id(0) + cp_global_id(1) == 0) *out = 1; }
  CP_KERNEL void tell__cp_variant_cp_blocks_2_4(CP_GLOBAL uint32_t* out) {
    if (cp_global_id(0) + cp_global_id(1) == 0) *out = 2;
  }
  CP_KERNEL void tell__cp_variant_cp_blocks_6_up(CP_GLOBAL uint32_t* out) {
    if (cp_global_id(0) + cp_global_id(1) == 0) *out = 3;
  })";

}  // namespace

TEST_CASE("A launch runs the clone for its number of blocks", "[policy][launch]") {
  NEEDS(source());
  const Program program = built(telling_clones);
  const Kernel tell = get_kernel(program, "tell");
  const Buffer out(Words{0});
  const void* const pointer = out.at();
  const void* const arguments[] = {&pointer};
  for (const auto& [x, y, expected] :
       {std::tuple{1U, 1U, 1U}, {2, 1, 2}, {2, 2, 2}, {5, 1, 1}, {2, 3, 3}, {1, 1, 1}}) {
    CAPTURE(x, y);
    const cp_launch_desc_t desc{
        .grid = {x, y, 1}, .block = {1, 1, 1}, .argument_count = 1, .arguments = arguments};
    ok(cpEnqueueLaunch(queue(), tell, &desc));
    CHECK(out.words()[0] == expected);
    if (!has(CP_FEATURE_GRAPHS)) continue;
    ok(launch(queue(), basic_kernel(), covering(1), out.at(), out.at(), 10U, uint64_t{1}));
    ok(cpQueueBeginRecording(queue()));
    ok(cpEnqueueLaunch(queue(), tell, &desc));
    Graph graph;
    ok(cpQueueEndRecording(queue(), graph.out()));
    ok(cpEnqueueGraph(queue(), graph));
    CHECK(out.words()[0] == expected);
  }
}

TEST_CASE("A line with a range gives a clone, which a bundle keeps", "[policy]") {
  NEEDS(CP_FEATURE_REFLECTION, policies());
  const std::string flag = some_flag(CP_ACCESS_KIND_LOAD);
  const Program program = built(basic_image(), {.policies = {"add:0=" + flag + " for 2.. blocks"}});
  REQUIRE_FALSE(report(program).empty());
  for (const cp_report_entry_t& entry : report(program))
    CHECK(entry.variant == std::string("cp_blocks_2_up"));
  const Program again = built(make_image(output(program, CP_OUTPUT_BUNDLE)));
  for (const cp_program_handle_t each : {program.get(), again.get()}) {
    const auto ranges = listed(cpProgramListLaunchRanges, each, device());
    REQUIRE(ranges.size() == 1);
    CHECK(ranges[0].kernel == std::string("add"));
    CHECK(ranges[0].min_blocks == 2);
    CHECK(ranges[0].max_blocks == UINT64_MAX);
    check_adds(get_kernel(each, ranges[0].symbol));
    check_adds(get_kernel(each, "add"));
  }
  CHECK(listed(cpProgramListLaunchRanges, built(basic_image()), device()).empty());
}

TEST_CASE("The lines that hold for a launch are selected from a text", "[policy][no-results]") {
  const auto selected = [](uint64_t blocks) {
    cp_policy_selection_t selection{};
    ok(cpSelectPolicies("k:0=stream for 4..9 blocks\nk:0=keep\nsm_90 m:w=keep(5%) for 9.. blocks", "t",
                        blocks, &selection));
    return std::tuple(std::string(selection.policies), selection.min_blocks, selection.max_blocks);
  };
  using Selection = std::tuple<std::string, uint64_t, uint64_t>;
  CHECK(selected(3) == Selection{"k:0=keep\n", 0, 3});
  CHECK(selected(4) == Selection{"k:0=keep\nk:0=stream\n", 4, 8});
  CHECK(selected(9) == Selection{"k:0=keep\nk:0=stream\nsm_90 m:w=keep(5%)\n", 9, 9});
  CHECK(selected(10) == Selection{"k:0=keep\nsm_90 m:w=keep(5%)\n", 10, UINT64_MAX});
  cp_policy_selection_t selection{};
  fails(cpSelectPolicies("\nk:0=stream for many blocks", "given", 1, &selection),
        CP_RESULT_ERROR_INVALID_POLICY, {"given:2", "no range"});
}
