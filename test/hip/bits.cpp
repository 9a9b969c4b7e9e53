// Each policy on each target, in the instructions that AMD's compiler makes.
#include <algorithm>

#include "harness.hpp"
#include "policy/syntax/names.hpp"

namespace {

struct Expected {
  std::string loads;
  std::string stores;
};

using Table = std::map<std::string, std::map<std::string, Expected>>;

// One target of each family. What it lacks is not listed.
const Table families{
    {"gfx90a",
     {{"cached", {"", ""}},
      {"stream", {"glc slc", "glc slc"}},
      {"bypass_l1", {"glc", ""}},
      {"stream,bypass_l1", {"glc slc", "glc slc"}}}},
    {"gfx942",
     {{"cached", {"", ""}},
      {"stream", {"nt", "nt"}},
      {"bypass_l1", {"sc1", "sc1"}},
      {"write_through", {"", "sc0 sc1"}},
      {"volatile", {"sc0 sc1", "sc0 sc1"}},
      {"stream,volatile", {"sc0 nt sc1", "sc0 nt sc1"}}}},
    {"gfx1100",
     {{"cached", {"", ""}},
      {"stream", {"slc dlc", "glc slc dlc"}},
      {"bypass_l1", {"glc", ""}},
      {"stream,bypass_l1", {"glc slc dlc", "glc slc dlc"}}}},
    {"gfx1200",
     {{"cached", {"", ""}},
      {"stream", {"th:TH_LOAD_NT", "th:TH_STORE_NT"}},
      {"keep", {"th:TH_LOAD_HT", "th:TH_STORE_HT"}},
      {"bypass_l1", {"scope:SCOPE_DEV", "scope:SCOPE_DEV"}},
      {"bypass_l2", {"th:TH_LOAD_BYPASS scope:SCOPE_SYS", "th:TH_STORE_BYPASS scope:SCOPE_SYS"}},
      {"write_through", {"", "th:TH_STORE_BYPASS scope:SCOPE_SYS"}},
      {"volatile", {"scope:SCOPE_SYS", "scope:SCOPE_SYS"}},
      {"stream,volatile", {"th:TH_LOAD_NT scope:SCOPE_SYS", "th:TH_STORE_NT scope:SCOPE_SYS"}}}}};

// ROCm 6.3 does not know gfx950, so a run with a later one asks for the families' newer members too.
const Table table = [] {
  Table all = families;
  if (cp::environment("HIP_TEST_NEWER_TARGETS").empty()) return all;
  all["gfx950"] = families.at("gfx942");
  all["gfx1201"] = families.at("gfx1200");
  return all;
}();

std::string variant_for(std::string flags) {
  std::ranges::replace(flags, ',', '_');
  return "with_" + flags;
}

// One build has a variant for each of the target's policies.
Built with_every_policy(const std::string& target, const std::string& file, const Strings& operands) {
  cp::BuildOptions options;
  for (const auto& [flags, expected] : table.at(target)) {
    auto& variant = options.variants.emplace_back(variant_for(flags));
    for (const std::string& operand : operands) {
      if (flags != "write_through" || !operand.ends_with(":in"))
        variant.policies.push_back(cp::cat(operand, '=', flags));
    }
  }
  Built built(target, input(file), options);
  const std::string listing = built.output(CP_OUTPUT_ASSEMBLY);
  for (const cp_report_entry_t& entry : built.program.report(built.device)) {
    INFO(entry.kernel << ' ' << entry.variant << ": " << entry.before << " -> " << entry.after
                      << entry.reason);
    CHECK(entry.outcome == CP_OUTCOME_APPLIED);
    const std::string_view first = cp::split(entry.after, ';')[0];
    CHECK((listing.find(first) != listing.npos || first.starts_with("part of a neighbouring")));
  }
  return built;
}

// Returns how many loads and stores were chosen.
std::pair<int, int> check_bits(const std::vector<Access>& accesses, const Expected& expected,
                               bool (*chosen)(const Access&)) {
  std::pair<int, int> count;
  for (const Access& access : accesses) {
    INFO(access.text);
    CHECK(access.bits == (!chosen(access) ? "" : access.loads ? expected.loads : expected.stores));
    (access.loads ? count.first : count.second) += chosen(access);
  }
  return count;
}

bool is_wide(const Access& access) {
  return access.mnemonic.ends_with("x2") || access.mnemonic.ends_with("b64");
}

}  // namespace

TEST_CASE("A policy's bits are on the chosen operand's accesses, and on no others", "[quick]") {
  for (const auto& [target, policies] : table) {
    auto accesses = accesses_in(with_every_policy(target, "operands.hip", {"widths:chosen"}));
    CHECK(check_bits(accesses.at("widths"), {}, is_wide) == std::pair(1, 1));
    for (const auto& [flags, expected] : policies) {
      INFO(target << ' ' << flags);
      const auto& own = accesses.at(cp::policy::variant_symbol("widths", variant_for(flags)));
      CHECK(check_bits(own, expected, is_wide) == std::pair(1, 1));
      CHECK(own.size() == 5);
    }
  }
}

TEST_CASE("Uniform, vector, masked and block accesses carry the bits", "[quick]") {
  for (const auto& [target, policies] : table) {
    auto accesses = accesses_in(with_every_policy(target, "shapes.ll", {"*:in", "*:out"}));
    CHECK(check_bits(accesses.at("uniform"), {}, is_wide) == std::pair(0, 1));  // Its load is a scalar one.
    for (const auto& [flags, expected] : policies) {
      for (const char* kernel :
           {"uniform", "vector", "neighbours", "generic", "fixed_copy", "copy", "move", "fill", "masked"}) {
        INFO(target << ' ' << flags << ' ' << kernel);
        const auto [loads, stores] =
            check_bits(accesses.at(cp::policy::variant_symbol(kernel, variant_for(flags))), expected,
                       [](const Access&) { return true; });
        CHECK((loads > 0 || expected.loads.empty()));
        CHECK(stores > 0);
      }
    }
    // A hint costs no merging.
    CHECK(accesses.at(cp::policy::variant_symbol("neighbours", "with_stream")).size() == 2);
  }
}

TEST_CASE("Buffer intrinsics carry the bits, and keep their coherence", "[quick]") {
  for (const auto& [target, policies] : table) {
    auto accesses = accesses_in(with_every_policy(target, "buffers.ll", {"buffers:0"}));
    for (const auto& [flags, expected] : policies) {
      INFO(target << ' ' << flags);
      auto& own = accesses.at(cp::policy::variant_symbol("buffers", variant_for(flags)));
      // The 2-byte load is written with bits of its own.
      CHECK(std::erase_if(own, [](const Access& each) {
              return each.loads && (each.mnemonic.ends_with("short") || each.mnemonic.ends_with("16"));
            }) == 1);
      CHECK(check_bits(own, expected, is_wide) == std::pair(1, 1));
    }
  }
  const Built built("gfx942", input("buffers.ll"),
                    {.policies = {"buffers:2=stream"}, .variants = {{"plain", {"buffers:2=cached"}}}});
  const auto report = built.program.report(built.device);
  REQUIRE(report.size() == 2);
  CHECK_THAT(report[0].after, contains("buffer_load_ushort") && contains("nt sc1"));
  CHECK(report[1].outcome == CP_OUTCOME_PRESERVED);
}

TEST_CASE("What a target lacks is unsupported, as its query says") {
  const std::map<std::string, cp_access_flags_t> flags{
      {"cached", CP_ACCESS_CACHED},       {"stream", CP_ACCESS_STREAM},
      {"keep", CP_ACCESS_KEEP},           {"bypass_l1", CP_ACCESS_BYPASS_L1},
      {"bypass_l2", CP_ACCESS_BYPASS_L2}, {"write_through", CP_ACCESS_WRITE_THROUGH},
      {"volatile", CP_ACCESS_VOLATILE}};
  for (const auto& [target, policies] : table) {
    cp_access_flags_t loads = 0;
    cp_access_flags_t stores = 0;
    cp::check(
        cpDeviceGetPolicies(cp::Device::offline(target).get(), CP_POLICY_SITE_OPERAND, &loads, &stores));
    CHECK(loads == (stores & ~CP_ACCESS_WRITE_THROUGH));
    for (const auto& [name, flag] : flags) {
      INFO(target << ' ' << name);
      CHECK(((stores & flag) != 0) == policies.contains(name));
      if (policies.contains(name)) continue;
      CHECK_FAILS(Built(target, input("shapes.ll"), {.policies = {"vector:out=" + name}}),
                  CP_RESULT_ERROR_UNSUPPORTED, name);
    }
  }
  const Built nearest("gfx942", input("shapes.ll"), {.policies = {"uniform:in=bypass_l2,best_effort"}});
  const cp_report_entry_t entry = nearest.program.report(nearest.device).at(0);
  CHECK(entry.outcome == CP_OUTCOME_APPROXIMATED);
  CHECK(entry.applied == CP_ACCESS_STREAM);
  CHECK_THAT(entry.after, contains(" nt"));
}

TEST_CASE("A target whose L2 is not coherent refuses volatile, even as a best effort") {
  const cp::Image marked = cp::Image::from_code(R"(#include <cp/kernel.h>
    CP_KERNEL void k(int* p) { cp_store<CP_ACCESS_VOLATILE | CP_ACCESS_BEST_EFFORT>(p, 1); })",
                                                "marked.hip");
  for (const char* target : {"gfx90a", "gfx1100"}) {
    INFO(target);
    CHECK_FAILS(Built(target, input("shapes.ll"), {.policies = {"vector:in=stream,volatile,best_effort"}}),
                CP_RESULT_ERROR_UNSUPPORTED, "use bypass_l1");
    CHECK_FAILS(Built(target, marked), CP_RESULT_ERROR_UNSUPPORTED, "use bypass_l1");
  }
}

TEST_CASE("Where the compiler drops the bits, the policy is not honoured") {
  // The address seems to differ by lane, until the code generator folds it.
  const cp::Image image = cp::Image::from_code(R"(target triple = "amdgcn-amd-amdhsa"
    define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
      %lane = call i32 @llvm.amdgcn.workitem.id.x()
      %none = mul i32 %lane, 0
      %from = getelementptr i32, ptr addrspace(1) %in, i32 %none
      %value = load i32, ptr addrspace(1) %from, align 4
      store i32 %value, ptr addrspace(1) %out, align 4
      ret void
    }
    declare i32 @llvm.amdgcn.workitem.id.x())",
                                               "folded.ll");
  CHECK_FAILS(Built("gfx942", image, {.policies = {"k:in=stream"}}), CP_RESULT_ERROR_POLICY_REFUSED,
              "s_load_dword");
  const Built built("gfx942", image, {.policies = {"k:in=stream,best_effort"}});
  const cp_report_entry_t entry = built.program.report(built.device).at(0);
  CHECK(entry.outcome == CP_OUTCOME_UNSUPPORTED);
  CHECK(entry.applied == 0);
}

TEST_CASE("Lowered IR builds to the same bits with no policy") {
  for (const char* policy : {"widths:0=stream", "widths:0=keep"}) {
    const Built first("gfx1200", input("operands.hip"), {.policies = {policy}});
    const Built again("gfx1200", cp::Image::from_code(first.output(CP_OUTPUT_LOWERED), "lowered.ll"));
    CHECK(again.output(CP_OUTPUT_ASSEMBLY) == first.output(CP_OUTPUT_ASSEMBLY));
    CHECK_THAT(again.output(CP_OUTPUT_ASSEMBLY), contains("th:TH_LOAD_"));
  }
}
