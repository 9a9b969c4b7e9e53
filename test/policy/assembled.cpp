// Lowered PTX through NVIDIA's own assembler and disassembler.
#include <array>
#include <regex>
#include <set>

#include "lowering.hpp"
#include "policy/syntax/names.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

using namespace cp;
using namespace cp::policy;
using namespace cp::policy::testing;

namespace {

// In a disassembly: a copy with a uniform register in its shared address.
constexpr const char* trapping_copy = R"(LDGSTS\S* \[[^\]]*UR)";

std::string run(const std::vector<std::string>& command) {
  const ProcessResult result = run_process(command);
  INFO(result.output.substr(0, 2000));
  REQUIRE(result.status == 0);
  return result.output;
}

std::string compile(const std::string& name, const std::string& option) {
  const TemporaryFolder folder;
  run({CP_NVCC, "-arch=sm_90", "-ptx", option, "test/policy/inputs/" + name, "-o", folder / "out.ptx"});
  return read_file(folder / "out.ptx");
}

std::string assemble(const TemporaryFolder& folder, const std::string& text, const std::string& target,
                     const char* option = "-O3") {
  write_file(folder / "in.ptx", text);
  run({CP_PTXAS, "-arch", target, option, folder / "in.ptx", "-o", folder / "out.cubin"});
  return folder / "out.cubin";
}

std::string disassemble(const std::string& text, const std::string& target = "sm_90") {
  const TemporaryFolder folder;
  return run({CP_NVDISASM, "--print-code", assemble(folder, text, target)});
}

// Every sm_ target that ptxas lists.
std::vector<std::string> targets() {
  const std::string help = run({CP_PTXAS, "--help"});
  std::set<std::string> found;
  for (const std::string_view word : split(help, '\''))
    if (word.starts_with("sm_") && policy::ptx::supported(word) != Policy{}) found.emplace(word);
  return {found.begin(), found.end()};
}

struct Form {
  int since;
  const char* text;
};

constexpr std::array<Form, 25> all_forms{{
    {75, "ld.global.u32 %r1, [%a];"},
    {75, "@%p ld.weak.v2.u32 {%r1, %r2}, [%a+8];"},
    {75, "ld.global.nc.L1::no_allocate.L2::128B.u32 %r1, [%a];"},
    {75, "ld.global.cg.nc.u32 %r1, [%a];"},
    {75, "ld.global.lu.u32 %r1, [%a];"},
    {75, "ld.global.cg.u32 %r1, [%a];"},
    {75, "ld.cv.u32 %r1, [%a];"},
    {75, "ldu.global.u32 %r1, [%a];"},
    {75, "{ .reg .b128 q; ld.global.b128 q, [%a]; st.global.b128 [%a+16], q; }"},
    {75, "st.u32 [%a], 7;"},
    {75, "@!%p st.weak.global.wt.v2.u32 [%a], {%r0, %r0};"},
    {75, "st.global.L1::evict_first.u32 [%a], %r0;"},
    {80, "ld.global.L2::cache_hint.u32 %r1, [%a], %b;"},
    {80, "cp.async.ca.shared.global [tile+4], [%a], 4;"},
    {80, "@%p cp.async.ca.shared::cta.global.L2::128B [%r0], [%a], 16, %r0;"},
    {80, "cp.async.cg.shared.global.L2::cache_hint [%c+16], [%a], 16, %p, %b;"},
    {90, "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%a], 64, [%r0];"},
    {90, "cp.async.bulk.global.shared::cta.bulk_group.L2::cache_hint [%a], [tile], 64, %b;"},
    {90, "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.noftz.f16 [%a], [tile], 64;"},
    {90, "cp.async.bulk.prefetch.L2.global [%a], 64;"},
    {90,
     "{ .reg .b16 o; cp.async.bulk.tensor.3d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"
     " [tile], [%a, {%r0, %r0, %r0}], [%r0], {o}; }"},
    {90, "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%a, {%r0}], [tile];"},
    {90, "cp.reduce.async.bulk.tensor.1d.global.shared::cta.add.tile.bulk_group [%a, {%r0}], [tile];"},
    {100, "{ .reg .b16 m; cp.async.bulk.global.shared::cta.bulk_group.cp_mask [%a], [tile], 64, m; }"},
    {100,
     "ld.global.L2::evict_last.v4.u64 {%d0, %d1, %d2, %d3}, [%a]; st.global.v4.u64 [%a], {%d3, %d2, %d1, "
     "%d0};"},
}};

// Every combination of flags that is no contradiction.
std::vector<Policy> policies() {
  std::vector<Policy> all;
  for (cp_access_flags_t flags = 1; flags < 2 * CP_ACCESS_BEST_EFFORT; ++flags) {
    const Policy policy{flags & ~CP_ACCESS_WRITE_THROUGH, flags};
    if (requests(flags) && attempt([&] { validate(policy); }).code == CP_RESULT_SUCCESS)
      all.push_back(policy);
  }
  all.push_back(parse_policy("keep(40%)"));
  all.push_back(parse_policy("keep(1%),volatile"));
  return all;
}

}  // namespace

TEST_CASE("Every policy on every instruction assembles for every target, or is refused beforehand") {
  const std::vector<std::string> all = targets();
  REQUIRE(all.size() >= 10);
  for (const std::string& target : all) {
    const std::string start = header(target) + ".shared .align 128 .b8 tile[1024];\n";
    std::set<std::string> kernels;
    for (const Form& form : all_forms) {
      if (form.since > std::stoi(target.substr(3))) continue;
      for (const Policy& policy : policies()) {
        const Lowered result =
            lower(start + entry(form.text), {Rule{.kernel = "k", .policy = policy}}, target);
        CAPTURE(target, form.text, to_string(policy), result.message);
        if (result.code == CP_RESULT_SUCCESS) {
          kernels.insert(result.text.substr(start.size()));
          if (count(result.text, ".nc") > count(form.text, ".nc")) FAIL("a load became non-coherent");
        } else if (result.code == CP_RESULT_ERROR_UNSUPPORTED) {
          // Before sm_80, stream does not combine with the flags that need a cache operator.
          if (!(policy.store & ~share_bits & ~policy::ptx::supported(target).store) && target != "sm_75")
            FAIL("the target claims this");
        } else if (result.code == CP_RESULT_ERROR_POLICY_REFUSED) {
          if (count(form.text, "async") == 0) FAIL("only a copy may refuse a flag");
        } else if (requests(policy.load)) {
          FAIL("the policy reached nothing");
        }
      }
    }
    std::string text = start;
    size_t number = 0;
    for (std::string code : kernels) text += code.insert(code.find('('), cat(++number));
    CAPTURE(target);
    CHECK(number > all_forms.size());
    assemble(TemporaryFolder(), text, target, "-O0");
  }
}

TEST_CASE("Flags reach the machine code, and strong accesses stay strong") {
  const auto sass = [](const char* load, const char* flags) {
    return disassemble(
        lower(kernel(cat(load, " %r1, [%a]; st.global.u32 [%b], %r1;")), rules(cat("k:0=", flags))).text);
  };
  CHECK_THAT(sass("ld.global.u32", "stream"), contains("LDG.E.EF ") && contains("STG.E "));
  CHECK_THAT(sass("ld.global.nc.u32", "bypass_l1"), contains("LDG.E.STRONG.GPU"));
  CHECK_THAT(sass("ld.global.nc.u32", "volatile,keep"), contains("LDG.E.STRONG.SYS"));
  CHECK_THAT(sass("ld.global.cg.u32", "stream"), contains("LDG.E.STRONG.GPU"));
  CHECK(sass("ld.global.u32", "keep") != sass("ld.global.u32", "none"));
}

TEST_CASE("Hinted copies never take the form that traps") {
  const std::regex trap(trapping_copy);
  const std::string matmul = read_file("test/inputs/grouped_matmul_cp_async.ptx");
  const std::string lowered = lower(matmul, "gmm:0=keep\ngmm:1=stream", "sm_90a").text;
  CHECK(count(lowered, ".L2::cache_hint") == 96);
  CHECK_FALSE(std::regex_search(disassemble(lowered, "sm_90a"), trap));

  const std::string copies = compile("copies.cu", "-O3");
  CHECK(operands(copies, "tensor") == "0+0:ll 1:l 2:ss");
  const std::string hinted = lower(copies, "*:0=stream\n*:1=keep\n*:2=stream").text;
  CHECK(count(hinted, "cp.async.c") > 30);
  for (const char* target : {"sm_90", "sm_100", "sm_120"})
    CHECK_FALSE(std::regex_search(disassemble(hinted, target), trap));
  std::string one_wide = copies;
  one_wide.insert(one_wide.find('{', one_wide.find(".entry uniform")), ".reqntid 1\n");
  CHECK_FALSE(std::regex_search(disassemble(lower(one_wide, "uniform:0=stream").text), trap));
  CHECK(count(disassemble(lower(copies, "tensor:1=stream").text), "UTMALDG.2D") == 2);
  CHECK(count(lower(copies, "tensor:1=stream").text, ".L2::cache_hint") == 1);
}

TEST_CASE("A copy to the thread's own element needs the workaround too") {
  const auto copy = [](const char* instruction) {
    return header("sm_90") + ".shared .align 16 .b8 tile[4096];\n" +
           entry(cat("mov.u32 %r1, %tid.x; shl.b32 %r1, %r1, 4; mov.u32 %r2, tile; add.s32 %r2, %r2, %r1;",
                     instruction,
                     "cp.async.wait_all; bar.sync 0; xor.b32 %r1, %r1, 16; mov.u32 %r2, tile; add.s32 %r2, "
                     "%r2, %r1;"
                     "ld.shared.u32 %r1, [%r2]; st.global.u32 [%b], %r1;"));
  };
  const std::regex trap(trapping_copy);
  const std::string lowered = lower(copy("cp.async.cg.shared.global [%r2], [%a], 16;"), "k:0=stream").text;
  CHECK_THAT(lowered, contains(".L2::cache_hint"));
  CHECK_FALSE(std::regex_search(disassemble(lowered), trap));
  const std::string bare = copy(
      "createpolicy.fractional.L2::evict_first.b64 %d0, 1.0;"
      "cp.async.cg.shared.global.L2::cache_hint [%r2], [%a], 16, %d0;");
  if (!std::regex_search(disassemble(bare), trap)) WARN("this ptxas needs no workaround here");
}

TEST_CASE("A hinted copy to a uniform address takes it from a thread's own register") {
  const std::string text = header("sm_80") + ".shared .align 16 .b8 tile[64];\n" +
                           entry("ld.param.u32 %r2, [s]; cp.async.cg.shared.global [%r2], [%a], 16;");
  for (const char* target : {"sm_80", "sm_89", "sm_90", "sm_120"}) {
    const std::string lowered = lower(text, "k:0=stream", target).text;
    CHECK_THAT(lowered, contains(".L2::cache_hint"));
    CHECK_THAT(disassemble(lowered, target), contains("LDGSTS.E.BYPASS.128 [R"));
  }
}

TEST_CASE("Hints on pipelined copies cost no registers") {
  const auto registers = [](const std::string& text) {
    const TemporaryFolder folder;
    write_file(folder / "in.ptx", text);
    const std::string log =
        run({CP_PTXAS, "-v", "-arch=sm_90a", folder / "in.ptx", "-o", folder / "out.cubin"});
    return std::stoi(log.substr(log.find("Used ") + 5));
  };
  const std::string plain = read_file("test/policy/inputs/paged_attention.ptx");
  const std::string hinted = lower(plain, "paged:3=stream\npaged:4=stream", "sm_90a").text;
  CHECK(count(hinted, ".L2::cache_hint") == 32);
  CHECK(registers(hinted) <= registers(plain));
}

TEST_CASE("nvcc's output is traced, cloned and assembled, however it was compiled") {
  const std::string option = GENERATE("-O3", "-G", "-rdc=true", "-lineinfo");
  CAPTURE(option);
  const std::string text =
      "\xEF\xBB\xBF" + std::regex_replace(compile("calls.cu", option), std::regex("\n"), "\r\n");
  const std::string found = operands(text);
  CHECK_THAT(found, contains("0:l") && contains("1+8:l ") && contains("2:l ") && contains("2[]:s ") &&
                        contains("@lut:l") && !contains("?"));

  std::vector<Rule> all = rules("k:0=stream\nk:1+8=keep\nk:2[]=write_through");
  all.push_back(rules("k:@lut=bypass_l1", "other")[0]);
  const Lowered result = lower(text, all);
  REQUIRE(result.message.empty());
  CHECK(policy::ptx::outline({"unit", result.text}).kernels.size() == 2);
  CHECK(count(result.text, ".shared .align") == 1);
  assemble(TemporaryFolder(), result.text, "sm_90",
           option == "-G"          ? "-g"
           : option == "-rdc=true" ? "-c"
                                   : "-O3");
  // Lowered text can be lowered again.
  assemble(TemporaryFolder(), lower(result.text, "k:1+8=keep,bypass_l1").text, "sm_90", "-c");
}
