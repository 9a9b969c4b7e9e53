// Policy lines that hold for a range of launch sizes.
#include "lowering.hpp"
#include "policy/syntax/names.hpp"

using namespace cp;
using namespace cp::policy;
using namespace cp::policy::testing;

namespace {

std::string copy() { return kernel("ld.global.u32 %r1, [%b]; st.global.u32 [%c], %r1;"); }

// "variant:operand=flags" for each access that changed.
std::string changes(const std::vector<Rule>& all, const std::string& text = copy()) {
  const Lowered result = lower(text, all);
  REQUIRE(result.message.empty());
  Strings seen;
  for (const Entry& entry : result.report.entries)
    seen.push_back(cat(entry.variant, ':', entry.operand, '=', flags_to_string(entry.applied)));
  return join(seen, " ");
}

}  // namespace

TEST_CASE("Each stretch of sizes in which a ranged line holds gets a clone") {
  CHECK(changes(rules("k:1=stream for 8..64 blocks")) == "cp_blocks_8_64:1=stream");
  CHECK(changes(rules("k:1=stream for ..64 blocks\nk:2=keep for 64.. blocks")) ==
        "cp_blocks_0_63:1=stream cp_blocks_64_64:1=stream cp_blocks_64_64:2=keep cp_blocks_65_up:2=keep");
  CHECK(changes(rules("k:1=stream for 4 blocks\nk:1=keep for 9 blocks")) ==
        "cp_blocks_4_4:1=stream cp_blocks_9_9:1=keep");
  CHECK_THAT(to_string(lower(copy(), "k:1=stream for 8.. blocks").report),
             contains("kernel k, for 8.. blocks\n"));
}

TEST_CASE("A ranged line beats one without a range, but not a more specific one or a later text") {
  CHECK(changes(rules("k:1=stream for 8 blocks\nk:1=keep")) == ":1=keep cp_blocks_8_8:1=stream");
  CHECK(changes(rules("k:1=keep\n*:1=stream for 8 blocks")) == ":1=keep cp_blocks_8_8:1=keep");
  CHECK(changes(rules("k:1=keep\nk:1=none for 8 blocks")) == ":1=keep");
  std::vector<Rule> overlaid = rules("k:1=stream for 8 blocks");
  overlaid.push_back(rules("k:1=none")[0]);
  CHECK(changes(overlaid).empty());
}

TEST_CASE("A variant has its kernel's ranges and its own") {
  std::vector<Rule> all = rules("k:1=stream for 8 blocks");
  all.push_back(rules("k:2=keep for 9 blocks", "v")[0]);
  CHECK(changes(all) == "cp_blocks_8_8:1=stream v_cp_blocks_8_8:1=stream v_cp_blocks_9_9:2=keep");
  CHECK(policy::ptx::outline({"unit", lower(copy(), all).text}).kernels.size() == 5);
}

TEST_CASE("A clone's name gives its range back, and no other name has one") {
  for (const BlockRange range : {BlockRange{0, 7}, {7, 7}, {7, UINT64_MAX}, {}}) {
    for (const std::string_view variant : {"", "_", "v_1"}) {
      const std::string name = range_variant(variant, range);
      CHECK(split_range(name) == std::pair(variant, range));
    }
  }
  for (const char* name : {"cp_blocks_", "cp_blocks_1", "cp_blocks_1_x", "xcp_blocks_1_2", "cp_blocks_01_2"})
    CHECK_FALSE(split_range(name).second.limited());
  CHECK(attempt([] { validate_variant_name("cp_blocks_1_2"); }).code == CP_RESULT_ERROR_INVALID_POLICY);
}

TEST_CASE("New lines reach the clones that lowered code already has") {
  const std::string lowered = lower(copy(), "k:1=stream for 8 blocks").text;
  CHECK(changes(rules("k:2=stream"), lowered) == ":2=stream cp_blocks_8_8:2=stream");
  const Lowered again = lower(lowered, "k:2=stream,best_effort");
  CHECK(count(again.text, ".entry") == 2);
  CHECK(count(again.text, "ld.global.cs") == 1);
  CHECK(count(again.text, "st.global.cs") == 2);
  CHECK_THAT(to_string(again.report), contains("kernel k, for 8 blocks\n"));

  const std::string with_variant = lower(lowered, rules("k:2=stream", "v")).text;
  CHECK(count(with_variant, ".entry") == 4);
  CHECK_THAT(with_variant, contains(variant_symbol("k", "v_cp_blocks_8_8") + '('));
  CHECK(count(with_variant, "ld.global.cs") == 2);
  CHECK(count(with_variant, "st.global.cs") == 2);
}

TEST_CASE("With best_effort, a new range on code that has ranges is only reported") {
  const std::string lowered = lower(copy(), "k:1=stream for 8 blocks").text;
  const Lowered result = lower(lowered, "k:2=stream,best_effort for 4..8 blocks");
  CHECK(result.code == CP_RESULT_SUCCESS);
  CHECK(result.text == lowered);
  REQUIRE(result.report.entries.size() == 1);
  CHECK(result.report.entries[0].outcome == CP_OUTCOME_UNSUPPORTED);
  CHECK_THAT(result.report.entries[0].reason, contains("ranges"));
}

TEST_CASE("What ranges cannot honour is refused") {
  const std::string lowered = lower(copy(), "k:1=stream for 8 blocks").text;
  for (const char* flags : {"stream", "none", "volatile,best_effort"})
    CHECK(lower(lowered, rules(cat("k:2=", flags, " for 9 blocks"))).code == CP_RESULT_ERROR_POLICY_REFUSED);
  std::vector<Rule> idle = rules("*:9=stream for 9 blocks");
  idle[0].optional = true;
  CHECK(lower(lowered, idle).code == CP_RESULT_SUCCESS);
  std::string many;
  for (int size = 1; size <= 65; ++size) many += cat("k:1=stream for ", size, " blocks\n");
  CHECK_THAT(lower(copy(), rules(many)).message, contains("limit of 64 ranges"));
}
