#include "lowering.hpp"
#include "policy/syntax/names.hpp"

using namespace cp::policy;
using namespace cp::policy::testing;
using Pair = std::pair<std::string, std::string>;

TEST_CASE("A rule prints as canonical text that parses back") {
  const auto [written, canonical] = GENERATE(values<Pair>({
      {"gemm:1=stream", "gemm:1=stream"},
      {"\xEF\xBB\xBF\r\n# \"caf\xC3\xA9\r\n  gemm : 1 = STREAM , Best_Effort # why\r\n",
       "gemm:1=stream,best_effort"},
      {"version 1\ngemm:w=load.stream,store.cached", "gemm:w=store.cached,load.stream"},
      {"gemm:0 + 0x10 [ ]+8[]=evict_last", "gemm:0+16[]+8[]=keep"},
      {"*:@ns::lut+8[]=.cg,.wt", "*:@\"ns::lut\"+8[]=bypass_l1,write_through"},
      {"SM_90 \"ns::gemm<*, 4>\":1=load..cv", "sm_90 \"ns::gemm<*, 4>\":1=load.volatile"},
      {"ns::gemm<int, 4>:1=none", "\"ns::gemm<int, 4>\":1=none"},
      {"k:0=load.stream,best_effort", "k:0=load.stream,best_effort"},
      {"k:0=stream,store.best_effort", "k:0=stream,store.best_effort"},
      {"k:0 = Keep ( 40 % ) , bypass_l1", "k:0=keep(40%),bypass_l1"},
      {"k:0=store.keep(5%),load.keep(60%),best_effort", "k:0=load.keep(60%),store.keep(5%),best_effort"},
      {"k:0=load.keep(0%),store.keep(100%)", "k:0=load.stream,store.keep"},
      {"version 2\nk:0=keep(9%)\tFOR 64 .. 4096 Blocks # why", "k:0=keep(9%) for 64..4096 blocks"},
      {"k:0=stream for 0..8 blocks", "k:0=stream for ..8 blocks"},
      {"k:0=stream for 8.. blocks", "k:0=stream for 8.. blocks"},
      {"k:0=stream for 1 blocks", "k:0=stream for 1 block"},
  }));
  REQUIRE(rules(written).size() == 1);
  CHECK(to_string(rules(written)[0]) == canonical);
  CHECK(rules(canonical)[0].policy == rules(written)[0].policy);
  CHECK(rules(canonical)[0].path == rules(written)[0].path);
}

TEST_CASE("A one-sided flag goes to its own side") {
  CHECK(parse_policy("write_through") == Policy{0, CP_ACCESS_WRITE_THROUGH});
  CHECK(parse_policy("load.stream,store.cached") == Policy{CP_ACCESS_STREAM, CP_ACCESS_CACHED});
}

TEST_CASE("A byte-order mark never becomes part of a name") {
  const std::string mark = "\xEF\xBB\xBF";
  const std::vector<Rule> joined =
      parse_rules(mark + "k:0=stream\r\n" + mark + "m:0=keep # " + mark, "joined");
  REQUIRE(joined.size() == 2);
  CHECK(joined[0].kernel == "k");
  CHECK(joined[1].kernel == "m");
  for (const std::string& line : {' ' + mark + "k:0=keep", '"' + mark + "k\":0=keep", "k:" + mark + "w=keep"})
    CHECK_THROWS_WITH(parse_rules(line, "p"), contains("p:1: the line holds an invisible byte-order mark"));
}

TEST_CASE("A mistake gets its line and cause") {
  const auto [line, cause] = GENERATE(values<Pair>({
      {"k:1=straem", "did you mean 'stream'"},
      {"k:1=lod.keep", "did you mean 'load'"},
      {"k:1=", "a flag is missing"},
      {"k:1=stream,keep", "contradicts"},
      {"k:1=none,keep", "contradicts"},
      {"k:1=cached,bypass_l1", "contradicts"},
      {"k:1=load.write_through", "store.write_through"},
      {"k:1=best_effort", "only modifies"},
      {"k:1=keep(40)", "is no share"},
      {"k:1=keep(12.5%)", "whole percentage"},
      {"k:1=keep(101%)", "is no share"},
      {"k:1=keep(-1%)", "is no share"},
      {"k:1=keep(%)", "is no share"},
      {"k:1=keep(40%),keep(41%)", "'keep(40%)' contradicts 'keep(41%)'"},
      {"k:1=keep(40%),stream", "'keep(40%)' contradicts 'stream'"},
      {"k:1=cached,keep(40%)", "contradicts"},
      {"k:1=stream 8..64 blocks", "begins with 'for'"},
      {"k:1=stream for 8 blocks,best_effort", "flags go before"},
      {"k:1=stream for", "no range"},
      {"k:1=stream for 4..8", "no range"},
      {"k:1=stream for 4-8 blocks", "no range"},
      {"k:1=stream for 4 threads", "no range"},
      {"k:1=stream for .. blocks", "no range"},
      {"k:1=stream for 8..4 blocks", "no launch has 8..4 blocks"},
      {"k:1=stream for 0 blocks", "no launch"},
      {"k:1", "no '='"},
      {"k=stream", "no ':'"},
      {":1=stream", "kernel is missing"},
      {"k:=stream", "operand is missing"},
      {"k:-1=stream", "no operand"},
      {"k:99999999999=stream", "no operand"},
      {"k:0+x=stream", "no byte offset"},
      {"k:0[3]=stream", "no table"},
      {"\"k:0=stream", "quote"},
      {"a b c:0=stream", "too many words"},
      {"version 3", "newer libcp"},
      {"version x", "no version"},
  }));
  const Attempt result = attempt([text = "# first\n" + line] { parse_rules(text, "tuned.policy"); });
  CHECK(result.code == CP_RESULT_ERROR_INVALID_POLICY);
  CHECK_THAT(result.message, contains("tuned.policy:2: ") && contains(cause));
}

TEST_CASE("A rule for a target holds for its suffixed forms only") {
  CHECK(is_for_target(rules("sm_90 k:0=keep")[0], "sm_90a"));
  CHECK_FALSE(is_for_target(rules("sm_90a k:0=keep")[0], "sm_90"));
  CHECK_FALSE(is_for_target(rules("gfx90 k:0=keep")[0], "gfx90a"));
}

TEST_CASE("Kernels are named mangled, demangled, bare or by a glob") {
  const std::string symbol = "_ZN2ns4gemmIfLi4EEEvPT_";
  CHECK(display_name(symbol) == "ns::gemm<float, 4>");
  CHECK(display_name("_ZN12_GLOBAL__N_11kEPf") == "(anonymous namespace)::k");
  for (const char* pattern : {"_ZN2ns4gemm*", "ns::gemm<float,4>", "ns::gemm", "gemm", "ns::gemm<*>", "*"})
    CHECK(matches(pattern, symbol));
  for (const char* pattern : {"gem", "other::gemm", "ns::gemm<int, *>", ""})
    CHECK_FALSE(matches(pattern, symbol));
  const Name name(symbol);
  CHECK(name.specificity("ns::gemm<float, 4>") > name.specificity("ns::gemm<float, *>"));
  CHECK(name.specificity("ns::gemm<float, *>") > name.specificity("ns::gemm"));
  CHECK(name.specificity("ns::gemm") > name.specificity("*"));
  CHECK(matches("cutlass::Kernel", "_ZN7cutlass6KernelIJ" + std::string(3000, 'i') + "EEEvv"));
}

TEST_CASE("A variant's symbol splits back") {
  const std::string symbol = variant_symbol("k_", "_fast");
  CHECK(split_variant(symbol) == std::pair<std::string_view, std::string_view>("k_", "_fast"));
  CHECK(split_variant("k").second.empty());
  for (const char* name : {"", "1st", "a-b", "a__cp_variant_b"})
    CHECK(attempt([&] { validate_variant_name(name); }).code == CP_RESULT_ERROR_INVALID_POLICY);
}
