// Operand policies: every flag both ways, what can be named, and the report.
#include <set>

#include "harness/builds.hpp"
#include "harness/table.hpp"

using namespace conformance;

namespace {

constexpr const char* operand_kernels = R"(
  CP_VARIABLE uint32_t lut[4] = {1, 2, 3, 4};
  struct Pair { uint64_t count; CP_GLOBAL const uint32_t* values; };
  CP_KERNEL void paths(Pair pair, CP_GLOBAL const uint32_t* CP_GLOBAL const* table, CP_GLOBAL uint32_t* out) {
    const uint64_t i = cp_global_id(0);
    if (i < pair.count) out[i] = pair.values[i] + table[i % 2][i] + lut[i % 4];
  }
  CP_KERNEL void either(CP_GLOBAL const uint32_t* a, CP_GLOBAL const uint32_t* b, CP_GLOBAL uint32_t* out) {
    const uint64_t i = cp_global_id(0);
    out[i] = (out[i] & 1 ? a : b)[i];
  }
  CP_KERNEL void count(CP_GLOBAL uint32_t* total) { cp_atomic_add(total, 1u); })";

std::string loads() { return some_flag(CP_ACCESS_KIND_LOAD); }

std::set<std::string> operands_with(cp_program_handle_t program, cp_outcome_t outcome) {
  std::set<std::string> found;
  for (const cp_report_entry_t& entry : report(program)) {
    if (entry.outcome == outcome) found.insert(entry.kernel + (':' + std::string(entry.operand)));
  }
  return found;
}

void check_applied(cp_program_handle_t program, const PolicyFlag& flag) {
  const auto entries = report(program);
  REQUIRE_FALSE(entries.empty());
  for (const cp_report_entry_t& entry : entries) {
    INFO(entry.before << " -> " << entry.after << " " << entry.reason);
    CHECK(entry.kernel == std::string("add"));
    CHECK(entry.operand == std::string(flag.side == CP_ACCESS_KIND_LOAD ? "0" : "1"));
    CHECK(entry.kind == flag.side);
    CHECK(entry.outcome == CP_OUTCOME_APPLIED);
    CHECK(entry.requested == flag.flag);
    CHECK(entry.applied == flag.flag);
    CHECK(*entry.location != '\0');
    CHECK(*entry.before != '\0');
    // Ordinary caching may be what the instruction already does.
    if (flag.flag != CP_ACCESS_CACHED) CHECK(std::string(entry.after) != entry.before);
    CHECK_THAT(output(program, CP_OUTPUT_REPORT), contains(entry.after));
  }
}

// A plain kernel writes what the one with the policy reads, and the other way round.
void check_between_plain_kernels(cp_kernel_handle_t add) {
  constexpr uint64_t count = 100003;
  const Kernel plain = basic_kernel();
  const Words values = random_words(count);
  const Buffer first(values);
  const Buffer second(first.size());
  for (int round = 0; round < 3; ++round) {
    ok(launch(queue(), plain, covering(count), first.at(), first.at(), 1U, count));
    ok(launch(queue(), add, covering(count), first.at(), second.at(), 10U, count));
    ok(launch(queue(), plain, covering(count), second.at(), first.at(), 100U, count));
  }
  same(first.words(), plus(values, 333));
}

}  // namespace

TEST_CASE("Each policy flag is applied with exact results, or refused", "[policy]") {
  for (const PolicyFlag& flag : all_policy_flags()) {
    INFO(flag.name);
    const std::string policy = (flag.side == CP_ACCESS_KIND_LOAD ? "add:0=" : "add:1=") + flag.name;
    const Program program = make_program({basic_image()});
    table::evidence_for(flag.name);
    if (!flag.advertised) {
      fails(build(program, {.policies = {policy}}), CP_RESULT_ERROR_UNSUPPORTED);
      continue;
    }
    ok(build(program, {.policies = {policy}}));
    check_applied(program, flag);
    check_between_plain_kernels(get_kernel(program, "add"));
  }
}

TEST_CASE("With best_effort a missing flag is reported, but volatile is never weakened", "[policy]") {
  NEEDS(policies());
  for (const PolicyFlag& flag : all_policy_flags()) {
    if (flag.advertised) continue;
    INFO(flag.name);
    const Program program = make_program({basic_image()});
    const std::string operand = flag.side == CP_ACCESS_KIND_LOAD ? "add:0=" : "add:1=";
    const cp_result_t result = build(program, {.policies = {operand + flag.name + ",best_effort"}});
    if (flag.flag == CP_ACCESS_VOLATILE) {
      fails(result, CP_RESULT_ERROR_UNSUPPORTED, {"volatile"});
      continue;
    }
    ok(result);
    CHECK_FALSE(report(program).empty());
    for (const cp_report_entry_t& entry : report(program)) {
      CHECK(entry.outcome != CP_OUTCOME_APPLIED);
      CHECK((entry.applied & flag.flag) == 0);
      CHECK(*entry.reason != '\0');
    }
    check_adds(get_kernel(program, "add"));
  }
}

TEST_CASE("A build lists what a policy can name", "[policy][no-results]") {
  NEEDS(policies());
  std::set<std::string> found;
  for (const auto& operand : listed(cpProgramListOperands, shared_program(operand_kernels), device())) {
    found.insert(std::string(operand.kernel) + ':' + operand.path + ' ' + operand.name +
                 (operand.loads ? " loads" : "") + (operand.stores ? " stores" : "") +
                 (operand.atomics ? " atomics" : "") + (operand.uncertain ? " uncertain" : ""));
  }
  CAPTURE(found);
  for (const char* line : {"paths:0+8 pair+8 loads", "paths:1 table loads", "paths:1[] table[] loads",
                           "paths:2 out stores", "either:0 a loads uncertain", "count:0 total atomics"}) {
    INFO(line);
    CHECK(found.contains(line));
  }
}

TEST_CASE("Policies reach struct members, pointer tables and variables", "[policy][variable]") {
  NEEDS(policies());
  const Program program = built(
      operand_kernels, {.policies = {"paths:0+8=" + loads(), "paths:table[]=" + loads(), "*:@lut=" + loads(),
                                     "pa*:out=" + some_flag(CP_ACCESS_KIND_STORE)}});
  CHECK(operands_with(program, CP_OUTCOME_APPLIED) ==
        std::set<std::string>{"paths:0+8", "paths:table[]", "paths:@lut", "paths:out"});

  constexpr uint64_t count = 1000;
  const Words values = random_words(count);
  const Buffer data(values);
  const Buffer even(Words(count, 10));
  const Buffer odd(Words(count, 20));
  const Buffer out(data.size());
  const void* const rows[] = {even.at(), odd.at()};
  const Buffer table(sizeof rows);
  table.write({reinterpret_cast<const char*>(rows), sizeof rows});
  const struct {
    uint64_t count;
    const void* values;
  } pair{count, data.at()};
  ok(launch(queue(), get_kernel(program, "paths"), covering(count), pair, table.at(), out.at()));
  Words expected = values;
  for (size_t i = 0; i < count; ++i) expected[i] += 10 * (i % 2 + 1) + i % 4 + 1;
  same(out.words(), expected);
}

TEST_CASE("An ambiguous access refuses the build, and an atomic one is only reported",
          "[policy][no-results]") {
  NEEDS(policies());
  const Program program = make_program({source_image(operand_kernels)});
  fails(build(program, {.policies = {"either:0=" + loads()}}), CP_RESULT_ERROR_POLICY_REFUSED,
        {"either", "ambiguous", "best_effort"});
  CHECK(operands_with(program, CP_OUTCOME_AMBIGUOUS) == std::set<std::string>{"either:0"});
  CHECK_THAT(output(program, CP_OUTPUT_REPORT), contains("ambiguous"));

  ok(build(program, {.policies = {"either:0=best_effort," + loads(), "count:0=" + loads()}}));
  CHECK(operands_with(program, CP_OUTCOME_AMBIGUOUS) == std::set<std::string>{"either:0"});
  CHECK(operands_with(program, CP_OUTCOME_PRESERVED) == std::set<std::string>{"count:0"});

  ok(build(program, {.policies = {"either:0=" + loads(), "either:1=" + loads()}}));
  CHECK(operands_with(program, CP_OUTCOME_APPLIED) == std::set<std::string>{"either:0", "either:1"});
}

TEST_CASE("A wrong policy is explained", "[policy][no-results]") {
  NEEDS(policies());
  const Program program = make_program({basic_image()});
  for (const auto& [policy, parts] :
       std::vector<std::pair<std::string, Strings>>{{"add:0=straem", {"straem", "did you mean 'stream'"}},
                                                    {"add:0=stream,keep", {"stream", "keep"}},
                                                    {"add=stream", {"add=stream"}},
                                                    {"adx:0=" + loads(), {"adx", "add"}},
                                                    {"add:9=" + loads(), {"add:9", "4 parameters"}},
                                                    {"add:inn=" + loads(), {"inn", "in"}},
                                                    {"add:1=" + loads(), {"no access"}},
                                                    {"add:@absent=" + loads(), {"absent"}}}) {
    INFO(policy);
    fails(build(program, {.policies = {policy}}), CP_RESULT_ERROR_INVALID_POLICY, parts);
  }
}

TEST_CASE("A policy for another target is listed, and one for no real target is refused",
          "[policy][no-results]") {
  NEEDS(CP_FEATURE_REFLECTION, policies());
  const Program program = built(basic_image());
  fails(build(program, {.policies = {"sm90 add:0=" + loads()}}), CP_RESULT_ERROR_INVALID_POLICY,
        {"sm90", "did you mean 'sm_90'"});
  ok(build(program, {.policies = {"sm_50 add:0=" + loads()}}));
  CHECK(report(program).empty());
  CHECK_THAT(output(program, CP_OUTPUT_UNMATCHED_POLICIES), contains("sm_50 add:0"));
  CHECK_THAT(output(program, CP_OUTPUT_REPORT), contains("sm_50 add:0"));
}

TEST_CASE("A share is kept with exact results, or refused", "[policy]") {
  NEEDS(policies());
  cp_access_flags_t loads = 0;
  cp_access_flags_t stores = 0;
  ok(cpDeviceGetPolicies(device(), CP_POLICY_SITE_TRANSFER, &loads, &stores));
  CHECK(((loads | stores) & CP_ACCESS_KEEP_SHARE) == 0);
  ok(cpDeviceGetPolicies(device(), CP_POLICY_SITE_OPERAND, &loads, &stores));
  const Program program = make_program({basic_image()});
  const cp_result_t result = build(program, {.policies = {"add:0=keep(40%)"}});
  if (loads & CP_ACCESS_KEEP_SHARE) {
    ok(result);
    check_applied(program, {"keep(40%)", CP_ACCESS_KIND_LOAD, CP_ACCESS_KEEP_SHARE | 40 << 16, true});
  } else {
    fails(result, CP_RESULT_ERROR_UNSUPPORTED, {"keep(40%)"});
    ok(build(program, {.policies = {"add:0=keep(40%),best_effort", "add:1=keep(40%),best_effort"}}));
    CHECK(operands_with(program, CP_OUTCOME_APPLIED).empty());
  }
  check_between_plain_kernels(get_kernel(program, "add"));
}
