// Policies in source: how they fail, how they meet other policies, and what other compilers make of them.
#include <set>

#include "offline.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace {

std::string copying(const std::string& loads, const std::string& stores = "0") {
  return cp::cat("CP_KERNEL void k(const float* in, float* out) { const uint32_t i = cp_thread_id(0);\n",
                 "cp_store<", stores, ">(out + i, cp_load<", loads, ">(in + i)); }\n");
}

// "kernel operand outcome" of each entry.
std::set<std::string> summary(const Offline& offline) {
  std::set<std::string> lines;
  for (const cp_report_entry_t& entry : offline.report()) {
    lines.insert(cp::cat(entry.kernel, ' ', entry.operand,
                         entry.outcome == CP_OUTCOME_APPLIED     ? " applied"
                         : entry.outcome == CP_OUTCOME_PRESERVED ? " preserved"
                                                                 : " other"));
  }
  return lines;
}

struct Nvcc {
  Nvcc(const std::string& code, const std::string& mode) {
    cp::write_file(folder / "in.cu", code);
    result =
        cp::run_process({NVCC, "-Iinclude", "-arch=sm_90", mode, folder / "in.cu", "-o", folder / "out"});
  }
  cp::TemporaryFolder folder;
  cp::ProcessResult result;
};

}  // namespace

TEST_CASE("A flag that the target lacks is refused by name, and stays in the report") {
  const auto [target, flag, name] =
      GENERATE(table<std::string, std::string, std::string>({{"sm_90", "BYPASS_L2", "bypass_l2"},
                                                             {"sm_75", "KEEP", "keep"},
                                                             {"gfx942", "KEEP", "keep"},
                                                             {"pvc", "KEEP", "keep"},
                                                             {"host", "BYPASS_L1", "bypass_l1"}}));
  INFO(target);
  const Offline strict(target, copying("CP_ACCESS_" + flag));
  CHECK_FAILS(strict.build(), CP_RESULT_ERROR_UNSUPPORTED,
              cp::cat("kernel 'k' cannot take '", name, "' on a cp_load"));
  REQUIRE(strict.report().size() == 1);
  CHECK(strict.report()[0].outcome == CP_OUTCOME_UNSUPPORTED);

  const Offline lenient(target, copying("CP_ACCESS_BEST_EFFORT | CP_ACCESS_" + flag));
  REQUIRE(lenient.build().report().size() == 1);
  const cp_report_entry_t entry = lenient.report()[0];
  CHECK(entry.outcome == (entry.applied ? CP_OUTCOME_APPROXIMATED : CP_OUTCOME_UNSUPPORTED));
  CHECK(*entry.reason != '\0');
}

TEST_CASE("Flags that make no policy are an error") {
  const auto [flags, cause] =
      GENERATE(table<std::string, std::string>({{"CP_ACCESS_WRITE_THROUGH", "is for stores"},
                                                {"CP_ACCESS_KEEP | CP_ACCESS_STREAM", "contradicts"},
                                                {"0x100", "unknown flags 0x100"}}));
  CHECK_FAILS(Offline("sm_90", copying(flags)).build(), CP_RESULT_ERROR_INVALID_POLICY, cause);
}

TEST_CASE("Misuse of a type or an order does not compile") {
  const auto [statement, cause] = GENERATE(table<std::string, std::string>(
      {{"struct Odd { char c[3]; }; cp_load<CP_ACCESS_STREAM>((Odd*)p);", "1, 2, 4, 8 or 16 bytes"},
       {"cp_atomic_load<CP_ORDER_RELEASE, CP_SCOPE_DEVICE>(p);", "a load cannot release"},
       {"cp_atomic_store<CP_ORDER_ACQUIRE, CP_SCOPE_DEVICE>(p, 1);", "a store cannot acquire"},
       {"cp_atomic_min<CP_ORDER_RELAXED, CP_SCOPE_DEVICE>((float*)p, 1);", "only cp_atomic_add"}}));
  CHECK_FAILS(Offline("sm_90", cp::cat("CP_KERNEL void k(int* p) { ", statement, " }")).build(),
              CP_RESULT_ERROR_BUILD_FAILED, cause);
}

TEST_CASE("A policy on shared or local memory is refused") {
  const std::string target = GENERATE("sm_90", "gfx942", "pvc", "host");
  const std::string storage = GENERATE("CP_SHARED", "");
  INFO(target << ' ' << storage);
  const Offline offline(target, cp::cat("CP_KERNEL void k(int* p) { ", storage, " int near[64];",
                                        "cp_store<CP_ACCESS_STREAM>(near + p[0], 1); p[1] = near[p[2]]; }"));
  CHECK_FAILS(offline.build(), CP_RESULT_ERROR_POLICY_REFUSED, "policies are for global memory");
}

TEST_CASE("An operand's policy gives way to the source's, but never loses volatile") {
  const Offline offline("sm_90", copying("CP_ACCESS_STREAM"));
  offline.build({.policies = {"k:in=keep", "k:out=bypass_l1"}});
  CHECK(summary(offline) == std::set<std::string>{"k <source> applied", "k in preserved", "k out applied"});
  CHECK_THAT(offline.output(CP_OUTPUT_LOWERED), contains("ld.global.cs.u32") && contains("st.global.cg"));
  CHECK_FAILS(
      Offline("sm_90", copying("CP_ACCESS_STREAM")).build({.policies = {"k:in=volatile,best_effort"}}),
      CP_RESULT_ERROR_POLICY_REFUSED, "the source gives it 'stream', without volatile");
}

TEST_CASE("An operand's policy follows a pointer to another rank") {
  const std::string target = GENERATE("sm_90", "gfx942", "pvc", "host");
  INFO(target);
  const Offline offline(target, R"(
    CP_KERNEL void k(cp_heap_t heap, float* to, const float* from, uint32_t rank) {
      cp_get(heap, to + cp_thread_id(0), from + cp_thread_id(0), rank);
    })");
  CHECK(summary(offline.build({.policies = {"k:2=stream"}})) == std::set<std::string>{"k 2 applied"});
}

TEST_CASE("A function of another image keeps its policy, whoever calls it and however little is optimised") {
  const auto [target, option] = GENERATE(table<std::string, std::string>({{"sm_90", "-O3"},
                                                                          {"sm_90", "-G"},
                                                                          {"gfx942", "-O3"},
                                                                          {"gfx942", "-O0"},
                                                                          {"pvc", "-O2"},
                                                                          {"pvc", "-O0"},
                                                                          {"host", "-O3"},
                                                                          {"host", "-O0"}}));
  INFO(target << ' ' << option);
  const std::string library = R"(
    CP_DEVICE __attribute__((noinline)) void put(int* p, int* q) { cp_store<CP_ACCESS_STREAM>(p, *q); }
    CP_DEVICE __attribute__((noinline)) void unused(short* p) { cp_store<CP_ACCESS_STREAM>(p, 1); })";
  const std::string kernels = R"(
    CP_DEVICE void put(int* p, int* q);
    CP_KERNEL void plain(int* p, int* q) { put(p, q); }
    CP_KERNEL void ruled(int* p, int* q) { put(p, q); })";
  const Offline offline(target, {cp::Image::from_code(with_header(library), "library.cu"),
                                 cp::Image::from_code(with_header(kernels), "kernels.cu")});
  const auto lines = summary(offline.build({.options = {option}, .policies = {"ruled:1=stream"}}));
  for (const char* line : {"plain <source> applied", "ruled <source> applied", "ruled 1 applied"})
    CHECK(lines.contains(line));
  CHECK(offline.output(CP_OUTPUT_LOWERED).find("call needs_libcp") == std::string::npos);
}

TEST_CASE("PTX from nvcc takes its policies in libcp, and nvcc's own assembler rejects it") {
  // The same file may use the host's API, before or after.
  const std::string code = with_header("#include <cp/cp.h>\n" + copying("CP_ACCESS_STREAM"));
  const Nvcc ptx(code, "-ptx");
  INFO(ptx.result.output);
  REQUIRE(ptx.result.status == 0);
  const Offline offline("sm_90", {cp::Image::from_file(ptx.folder / "out")});
  CHECK_THAT(offline.build().output(CP_OUTPUT_ASSEMBLY), contains("LDG.E.EF"));

  const Nvcc cubin("#include <cp/cp.h>\n" + code, "-cubin");
  CHECK(cubin.result.status != 0);
  CHECK_THAT(cubin.result.output, contains("needs_libcp_for_policy"));
}

TEST_CASE("A marker that no access follows is an invalid image") {
  const std::string after = GENERATE("", "ld.volatile.global.u32 r, [0];", "ld.shared.u32 r, [0];");
  const std::string ptx = cp::cat(".version 8.0\n.target sm_90\n.address_size 64\n",
                                  ".entry k() { .reg .b32 r; call needs_libcp_for_policy_2; ", after, " }");
  CHECK_FAILS(Offline("sm_90", {cp::Image::from_code(ptx, "k.ptx")}).build(), CP_RESULT_ERROR_INVALID_IMAGE,
              "no plain global load or store follows");
}

TEST_CASE("kernel.h adds no variable to a program, and draws no warning") {
  const std::string target = GENERATE("sm_90", "gfx942", "gfx1100", "pvc", "host");
  INFO(target);
  const Offline offline(target, R"(
    CP_KERNEL void k(uint32_t* p, float* sum) {
      if (cp_wait(p, 1, 1000)) cp_signal(p + 1, cp_load<CP_ACCESS_STREAM>(p + 2));
      cp_atomic_add<CP_ORDER_ACQ_REL, CP_SCOPE_DEVICE>(sum, 1);
    })");
  CHECK(offline.build().program.variables(offline.device).empty());
  CHECK_THAT(offline.program.build_info(offline.device).log, !contains("cp/kernel"));
}

TEST_CASE("The flags of kernel.h are those of cp.h") {
  std::string code = "CP_KERNEL void k() {}\n";
#define SAME(flag) code += cp::cat("static_assert(" #flag " == ", uint32_t{flag}, ");\n")
  SAME(CP_ACCESS_CACHED);
  SAME(CP_ACCESS_STREAM);
  SAME(CP_ACCESS_KEEP);
  SAME(CP_ACCESS_BYPASS_L1);
  SAME(CP_ACCESS_BYPASS_L2);
  SAME(CP_ACCESS_WRITE_THROUGH);
  SAME(CP_ACCESS_VOLATILE);
  SAME(CP_ACCESS_BEST_EFFORT);
#undef SAME
  CHECK_NOTHROW(Offline("sm_90", code).build());
}

TEST_CASE("Source is C++17 on every target, unless an option says otherwise") {
  for (const char* target : {"sm_90", "gfx942", "pvc", "host"}) {
    INFO(target);
    const Offline offline(target, "static_assert(__cplusplus == VERSION); CP_KERNEL void k() {}");
    CHECK_NOTHROW(offline.build({.options = {"-DVERSION=201703L"}}));
    CHECK_NOTHROW(offline.build({.options = {"-DVERSION=202002L", "-std=c++20"}}));
  }
}
