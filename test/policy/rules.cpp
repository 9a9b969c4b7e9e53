#include "lowering.hpp"
#include "policy/syntax/names.hpp"
#include "support/files.hpp"

using namespace cp;
using namespace cp::policy;
using namespace cp::policy::testing;

namespace {

std::string copy() { return kernel("ld.global.u32 %r1, [%b]; st.global.u32 [%c], %r1;"); }

// What an instruction becomes under `flags` on operand 0, or else the outcome.
std::string becomes(std::string_view instruction, std::string_view flags, std::string_view target = "sm_90") {
  const Lowered result = lower(cat(header(target), entry(instruction)), rules(cat("k:0=", flags)), target);
  REQUIRE(result.report.entries.size() == 1);
  const std::string& after = result.report.entries[0].after;
  return after.empty() ? result.outcomes() : after.substr(0, after.find(' '));
}

}  // namespace

TEST_CASE("Only the weights' loads of Triton's matmul change") {
  const std::string text = read_file("test/inputs/grouped_matmul_ld.ptx");
  Lowered result = lower(text, "gmm:1=stream", "sm_90a");
  CHECK(result.report.entries.size() == 8);
  CHECK(count(result.text, "ld.global.cs.") == 8);
  for (size_t at = 0; (at = result.text.find("ld.global.cs.")) != std::string::npos;)
    result.text.erase(at + 9, 3);
  CHECK(result.text == text);
}

TEST_CASE("The report says what each access became") {
  const Lowered result = lower(copy(), "k:weights=stream");
  CHECK(
      to_string(result.report) ==
      "kernel k\n  operand weights: 1 access\n    unit:8: load stream applied: ld.global.cs.u32 %r1, [%b]\n");
  CHECK(result.report.entries.at(0).before == "ld.global.u32 %r1, [%b]");
}

TEST_CASE("A rule that reaches nothing is an error, unless it comes from a file") {
  const auto [rule, hint] = GENERATE(values<std::pair<const char*, const char*>>({
      {"matmul:1=stream", "the kernels are: k"},
      {"k:7=stream", "4 parameters"},
      {"k:wieghts=stream", "did you mean 'weights'"},
      {"k:@lut=keep", "names no variable"},
      {"k:0=stream", "1 (loads), 2 (stores)"},
      {"k:1=store.stream", "reaches no access"},
      {"k:1[]=stream", "reaches no access"},
  }));
  const Lowered strict = lower(copy(), rule);
  CHECK(strict.code == CP_RESULT_ERROR_INVALID_POLICY);
  CHECK_THAT(strict.message, contains("test:1") && contains(hint));
  std::vector<Rule> optional = rules(rule);
  optional[0].optional = true;
  const Lowered lenient = lower(copy(), optional);
  CHECK(lenient.code == CP_RESULT_SUCCESS);
  CHECK(lenient.text == copy());
  CHECK(lenient.report.unmatched == std::vector{cat("test:1: ", rule)});
}

TEST_CASE("The most specific rule wins, and then the later") {
  const auto winner = [](const char* text) {
    return flags_to_string(lower(copy(), text).report.entries.at(0).applied);
  };
  CHECK(winner("k:1=stream\n*:1=keep") == "stream");
  CHECK(winner("k:1=stream\nk:weights=keep") == "keep");
  CHECK(winner("sm_90 k:1=stream\nk:1=keep") == "stream");
  CHECK(winner("k:1=keep\nsm_80 k:1=stream") == "keep");
  CHECK(lower(copy(), "*:1=stream\nk:1=none").text == copy());
}

TEST_CASE("An access takes only a policy that all its origins share") {
  const std::string text =
      kernel("selp.b64 %d0, %a, %b, %p; ld.global.u32 %r1, [%d0]; ld.global.u32 %r1, [%a];");
  const Lowered refused = lower(text, "k:0=stream");
  CHECK(refused.code == CP_RESULT_ERROR_POLICY_REFUSED);
  CHECK_THAT(refused.message, contains("unit:8") && contains("0 or 1") && contains("best_effort"));
  CHECK(refused.outcomes() == "ambiguous applied");
  CHECK(refused.text == text);
  CHECK(lower(text, "k:0=stream\nk:1=keep").code == CP_RESULT_ERROR_POLICY_REFUSED);
  CHECK(count(lower(text, "k:0=stream,best_effort").text, ".cs") == 1);
  CHECK(count(lower(text, "k:0=stream\nk:1=stream,best_effort").text, ".cs") == 2);
  CHECK(count(lower(text, "k:0=volatile,best_effort").text, ".volatile") == 2);
}

TEST_CASE("An untraceable access refuses only the operands that escape") {
  const std::string text = kernel("future.b64 %d0, %a; ld.u32 %r1, [%d0]; st.u32 [%b], %r1;");
  CHECK(lower(text, "k:0=stream").code == CP_RESULT_ERROR_POLICY_REFUSED);
  CHECK(lower(text, "k:0=stream,best_effort").outcomes() == "untraceable");
  CHECK(lower(text, "k:1=stream").outcomes() == "applied");
}

TEST_CASE("Paths name fields, tables and variables") {
  const std::string text = kernel(
      "mad.wide.u32 %d1, %r0, 8, %a; ld.u64 %d0, [%d1]; st.u32 [%d0], 0; ld.param.u64 %d2, [s+16];"
      "ld.u64 %d3, [%d2+8]; st.u32 [%d3], 1; ld.global.u32 %r1, [_ZN2ns3lutE];",
      ".global .u32 _ZN2ns3lutE;");
  for (const char* path : {"0[]", "args+16", "3[]", "3+16[]", "@ns::lut", "@lut", "@_ZN2ns3lutE"}) {
    CAPTURE(path);
    CHECK(lower(text, rules(cat("k:", path, "=stream"))).outcomes() == "applied");
  }
  CHECK(lower(text, "k:0+8[]=stream").outcomes() == "ambiguous");
  for (const Operand& operand : policy::ptx::survey({{"unit", text}}, {})) {
    CAPTURE(operand.path);
    CHECK(lower(text, rules(cat("k:", operand.path, "=stream"))).outcomes() == "applied");
  }
}

TEST_CASE("A policy replaces eviction hints and never weakens coherence") {
  CHECK(becomes("ld.global.nc.L1::evict_last.L2::cache_hint.L2::128B.u32 %r1, [%a], %b;", "stream") ==
        "ld.global.cs.nc.L2::128B.u32");
  CHECK(becomes("ld.global.cs.u32 %r1, [%a];", "keep") == "ld.global.L2::cache_hint.u32");
  CHECK(becomes("ld.global.cg.u32 %r1, [%a];", "stream") == "ld.global.cg.L2::cache_hint.u32");
  CHECK(becomes("ld.global.cg.u32 %r1, [%a];", "stream", "sm_75") == "preserved");
  CHECK(becomes("ld.global.cg.u32 %r1, [%a];", "cached") == "preserved");
  CHECK(becomes("ld.global.cv.u32 %r1, [%a];", "bypass_l1") == "ld.global.cv.u32");
  CHECK(becomes("st.global.wt.u32 [%a], 0;", "stream") == "st.global.wt.L2::cache_hint.u32");
  CHECK(becomes("ld.global.nc.u32 %r1, [%a];", "bypass_l1") == "ld.global.cg.u32");
  CHECK(becomes("ld.global.nc.u32 %r1, [%a];", "volatile") == "ld.volatile.global.u32");
  for (const char* ordered :
       {"ld.acquire.gpu.u32 %r1, [%a];", "st.release.sys.global.u32 [%a], 1;", "ld.volatile.u32 %r1, [%a];",
        "atom.add.u32 %r1, [%a], 1;", "red.global.add.u32 [%a], 1;"}) {
    const Lowered result = lower(kernel(ordered), "k:0=stream");
    CHECK(result.code == CP_RESULT_SUCCESS);
    CHECK(result.outcomes() == "preserved");
    CHECK(result.text == kernel(ordered));
  }
}

TEST_CASE("What a target, version or instruction lacks is refused, or approximated on request") {
  CHECK(lower(copy(), "k:1=bypass_l2").code == CP_RESULT_ERROR_UNSUPPORTED);
  CHECK(lower(kernel("red.add.u32 [%a], 1;"), "k:0=bypass_l2").code == CP_RESULT_ERROR_UNSUPPORTED);
  const Entry nearest = lower(copy(), "k:1=bypass_l2,best_effort").report.entries.at(0);
  CHECK(nearest.outcome == CP_OUTCOME_APPROXIMATED);
  CHECK(nearest.applied == CP_ACCESS_STREAM);
  const std::string load = entry("ld.global.u32 %r1, [%a];");
  CHECK(lower(header("sm_75") + load, "k:0=keep", "sm_75").code == CP_RESULT_ERROR_UNSUPPORTED);
  CHECK_THAT(lower(header("sm_75") + load, "k:0=keep").text, contains(".target sm_80"));
  const Lowered old = lower(header("sm_80", "7.0") + load, "k:0=keep");
  CHECK(old.code == CP_RESULT_ERROR_UNSUPPORTED);
  CHECK_THAT(old.message, contains("PTX 7.4"));
  const std::string small = kernel("cp.async.ca.shared.global [%r0], [%a], 4;");
  CHECK(lower(small, "k:0=bypass_l1").code == CP_RESULT_ERROR_POLICY_REFUSED);
  CHECK(lower(small, "k:0=bypass_l1,best_effort").text == small);
  CHECK(lower(small, "k:0=volatile,best_effort").code == CP_RESULT_ERROR_POLICY_REFUSED);
}

TEST_CASE("A variant overlays the kernel's own rules") {
  std::vector<Rule> all = rules("k:1=stream\nk:2=stream");
  all.push_back(rules("*:1=none", "plain")[0]);
  all.push_back(rules("k:2=write_through", "through")[0]);
  const Lowered result = lower(copy(), all);
  std::vector<std::string> seen;
  seen.reserve(result.report.entries.size());
  for (const Entry& entry : result.report.entries)
    seen.push_back(cat(entry.variant, ':', entry.operand, '=', flags_to_string(entry.applied)));
  CHECK(join(seen, " ") == ":1=stream :2=stream plain:2=stream through:1=stream through:2=write_through");
  const policy::ptx::Outline outline = policy::ptx::outline({"unit", result.text});
  REQUIRE(outline.kernels.size() == 3);
  CHECK(outline.kernels[1].symbol == variant_symbol("k", "plain"));
  CHECK(count(result.text, "ld.global.cs") == 2);
}

TEST_CASE("A share is a fractional hint, and needs L2 hints") {
  const Lowered result = lower(copy(), "k:1=keep(5%)\nk:2=keep(40%),bypass_l1");
  CHECK_THAT(result.text, contains("L2::evict_last.L2::evict_first.b64 %cp_keep_5, 0.05;") &&
                              contains("%cp_keep_40, 0.40;") &&
                              contains("ld.global.L2::cache_hint.u32 %r1, [%b], %cp_keep_5;") &&
                              contains("st.global.cg.L2::cache_hint.u32 [%c], %r1, %cp_keep_40;"));
  CHECK(result.report.entries.at(0).applied == (CP_ACCESS_KEEP_SHARE | 5 << 16));
  CHECK_THAT(to_string(result.report), contains("load keep(5%) applied"));
  CHECK(lower(kernel("selp.b64 %d0, %a, %b, %p; ld.global.u32 %r1, [%d0];"), "k:0=keep(5%)\nk:1=keep(6%)")
            .code == CP_RESULT_ERROR_POLICY_REFUSED);

  CHECK_THAT(lower(kernel("future.global [%a];"), "k:0=load.keep(40%),store.keep(5%)").message,
             contains("'keep(40%)'"));
  const std::string old = header("sm_75") + entry("ld.global.u32 %r1, [%a];");
  const Lowered refused = lower(old, "k:0=keep(40%)", "sm_75");
  CHECK(refused.code == CP_RESULT_ERROR_UNSUPPORTED);
  CHECK_THAT(refused.message, contains("keep(40%)") && contains("sm_80"));
  CHECK(lower(old, "k:0=keep(40%),best_effort", "sm_75").text == old);
}

TEST_CASE("A tensor map that the kernel builds is named by its pointer, or else by where it lies") {
  const std::string text = read_file("test/policy/inputs/built_maps.ptx");
  CHECK(operands(text) == "0:lll 1:lll 2:s");
  CHECK(lower(text, "tmm:1=stream\ntmm:2=store.keep", "sm_90a").outcomes() ==
        "applied applied applied applied");
  const auto hints = [&](const char* policy) {
    const Lowered result = lower(text, policy, "sm_90a");
    REQUIRE(result.message.empty());
    return std::pair(count(result.text, ", %cp_evict_first;"), count(result.text, ", %cp_evict_last;"));
  };
  const std::string stores = kernel(
      "tensormap.replace.tile.global_address.global.b1024.b64 [%c], %b;"
      "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%c, {%r0}], [%r0];");
  CHECK_THAT(lower(stores, "k:2=load.keep").message, contains("reaches no access"));
  CHECK(hints("tmm:6=stream") == std::pair<size_t, size_t>(7, 0));
  CHECK(hints("tmm:6=stream\ntmm:0=keep") == std::pair<size_t, size_t>(4, 3));
}
