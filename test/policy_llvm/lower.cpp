#include "policy/llvm/lower.hpp"

#include "catch.hpp"
#include "support/error.hpp"

namespace cp::policy::llvm {
namespace {

// A target that honours everything by marking the instruction.
class Marker : public Emitter {
 public:
  std::string_view name() const override { return "marker"; }
  Policy supported() const override { return {~0U, ~0U}; }
  std::string why_unsupported(cp_access_flags_t /*flags*/) const override { return {}; }
  Rewrite rewrite(const Module& /*module*/, const Access& /*access*/, cp_access_kind_t /*kind*/,
                  cp_access_flags_t flags) const override {
    return {.applied = flags, .after = "marked"};
  }
  void emit(const Module& /*module*/, const Access& access, Policy applied,
            Replacement& code) const override {
    const std::string next = code.label();
    code.add("br label " + next);
    code.start(next);
    code.add(cat(access.instruction->str(), applied.load != 0 ? ", !load" : "",
                 applied.store != 0 ? ", !store" : ""));
  }
  void finish(Module& /*module*/, const std::vector<std::string>& /*kernels*/) const override {}
};

// The body's lines that `k:a=stream` marks, by their number, with L for the load and S for the store.
std::string marked(const std::string& body, const std::string& rule = "k:a=stream") {
  Module module = parse("k.ll", "define void @k(ptr %a, ptr %b, i64 %i, <4 x i1> %m, ptr %extra) {" + body +
                                    "\nret void\n}\n@g = global [8 x i32] zeroinitializer");
  Report report;
  lower(module, {{{"k", {"a", "b", "i", "m"}}}}, parse_rules(rule, ""), Marker(), report);
  std::string lines;
  for (const Entry& entry : report.entries) {
    if (entry.outcome != CP_OUTCOME_APPLIED) continue;
    const bool loads = entry.kind == CP_ACCESS_KIND_LOAD;
    lines += cat(*parse_number(entry.location.substr(5)) - 1, loads ? "L " : "S ");
    CHECK_THAT(print(module), contains(entry.before + (loads ? ", !load" : ", !store")));
  }
  return lines;
}

}  // namespace

TEST_CASE("every shape of access is reached, on its own side") {
  CHECK(marked(R"(
    %v = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %a, i32 4, <4 x i1> %m, <4 x i32> poison)
    call void @llvm.masked.store.v4i32.p0(<4 x i32> %v, ptr align 4 %b, <4 x i1> %m)
    %ps = getelementptr i32, ptr %a, <4 x i32> %v
    %w = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> align 4 %ps, <4 x i1> %m, <4 x i32> poison)
    call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %w, <4 x ptr> %ps, i32 4, <4 x i1> %m)
    call void @llvm.memcpy.p0.p0.i64(ptr %extra, ptr %a, i64 %i, i1 false)
    call void @llvm.memmove.p0.p0.i64(ptr %a, ptr %b, i64 16, i1 false)
    call void @llvm.memset.p0.i64(ptr %a, i8 0, i64 %i, i1 false)
    store volatile i32 1, ptr %a
    %old = atomicrmw add ptr %a, i32 1 monotonic)") == "1L 4L 5S 6L 7S 8S ");
}

TEST_CASE("pointers are followed through integers, vectors, memory and constants") {
  CHECK(marked(R"(
    %n = ptrtoint ptr %a to i64
    %up = add i64 %n, 63
    %even = and i64 %up, -64
    %p = inttoptr i64 %even to ptr
    %pair = insertelement <2 x ptr> poison, ptr %p, i32 1
    %cell = alloca [2 x ptr]
    store <2 x ptr> %pair, ptr %cell
    %high = getelementptr [2 x ptr], ptr %cell, i64 0, i64 1
    %q = load ptr, ptr %high
    store i32 1, ptr %q)") == "10S ");
  CHECK(marked("\nstore i32 1, ptr getelementptr inbounds ([8 x i32], ptr @g, i64 0, i64 2)", "k:@g=keep") ==
        "1S ");
}

TEST_CASE("a pointer that reaches unknown code or another operand's access refuses the policy") {
  CHECK_THROWS_WITH(marked("\nstore i8 0, ptr %a\ncall void @unknown(ptr %a)"), contains("untraceable"));
  CHECK_THROWS_WITH(marked("\n%p = select i1 undef, ptr %a, ptr %b\nstore i8 0, ptr %p"),
                    contains("ambiguous"));
  CHECK(marked("\nstore i8 0, ptr %a\ncall void @unknown(ptr %b)") == "1S ");
}

TEST_CASE("a replacement that adds blocks keeps the phis right") {
  Module module = parse("k.ll", R"(define void @k(ptr %a) {
    start:
      br label %loop
    loop:
      %p = phi ptr [ %a, %start ], [ %next, %loop ]
      store i8 0, ptr %p
      %next = getelementptr i8, ptr %p, i64 1
      br label %loop
    })");
  Report report;
  for (size_t blocks = 3; blocks <= 4; ++blocks) {
    CHECK(lower(module, {{{"k", {"a"}}}}, parse_rules("k:0=stream", ""), Marker(), report).any);
    const Function function = parse_function(print(module));
    CHECK(function.blocks.size() == blocks);
    CHECK(function.blocks[1].instructions[0].labels[1] == function.blocks.back().label);
  }
}

}  // namespace cp::policy::llvm
