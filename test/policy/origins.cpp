#include "lowering.hpp"
#include "support/files.hpp"

using namespace cp;
using namespace cp::policy::testing;

namespace {

// The operands of a load from %d0 after `code`.
std::string origins(std::string_view code, std::string_view before = "") {
  return operands(kernel(cat(code, "\nld.u32 %r1, [%d0];"), before));
}

}  // namespace

TEST_CASE("Pointers are followed through registers and control flow") {
  CHECK(origins("mov.b64 %d0, %a; st.u32 [%d0], 0; mov.b64 %d0, %b;") == "0:s 1:l");
  CHECK(origins("mov.b64 %d0, %a; { .reg .b64 %d0; mov.b64 %d0, %b; st.u32 [%d0], 0; }") == "0:l 1:s");
  CHECK(origins("mov.b64 %d0, %a; { .reg .b64 %d<1>; mov.b64 %d0, %b; }") == "0:l");
  CHECK(origins("mov.b64 %d0, %a; @%p mov.b64 %d0, %b;") == "0:l? 1:l?");
  CHECK(origins("selp.b64 %d0, %a, %b, %p;") == "0:l? 1:l?");
  CHECK(origins("selp.b64 %d0, %a, 0, %p;") == "0:l");
  CHECK(origins("mov.b64 %d0, %a; L: add.s64 %d0, %d0, 4; @%p bra L;") == "0:l");
  CHECK(origins("mov.b64 %d0, %a; bra M; mov.b64 %d0, %b; ret; M:") == "0:l");
  CHECK(origins("mov.b64 %d0, %a; T: .branchtargets L, M; brx.idx %r0, T; L: mov.b64 %d0, %b; M:") ==
        "0:l? 1:l?");
  CHECK(origins("mov.b64 {%r2, %r3}, %b; shfl.sync.idx.b32 %r4, %r2, 0, 31, -1;"
                "shfl.sync.idx.b32 %r5|%p, %r3, 0, 31, -1; mov.b64 %d0, {%r4, %r5};") == "1:l");
}

TEST_CASE("An integer is no pointer because it is 64 bits wide") {
  CHECK(origins("cvta.to.global.u64 %d1, %b; add.s64 %d0, %a, %d1;") == "1:l");
  CHECK(origins("mad.lo.s64 %d0, %a, %c, %b;") == "1:l");
  CHECK(origins("setp.lt.s64 %p, %a, 9; add.s64 %d0, %a, %b;") == "1:l");
  CHECK(origins("st.u32 [%b], 0; add.s64 %d0, %a, %b;") == "1:ls");
  CHECK(origins("and.b64 %d1, %a, 15; add.s64 %d2, %b, %d1; and.b64 %d0, %d2, -16;") == "1:l");
  CHECK(origins("add.s64 %d0, %a, %b;") == "0:l? 1:l?");
}

TEST_CASE("Differences of pointers cancel") {
  CHECK(origins("add.s64 %d1, %a, 64; sub.s64 %d2, %d1, %a; add.s64 %d0, %b, %d2;") == "1:l");
  CHECK(origins("sub.s64 %d1, %a, %b; add.s64 %d0, %c, %d1;") == "0:l");
  CHECK(origins("st.u32 [%b], 0; sub.s64 %d1, %a, %b; add.s64 %d0, %c, %d1;") == "1:s 2:l");
  CHECK(origins("cvta.to.global.u64 %d2, %c; sub.s64 %d1, %a, %b; add.s64 %d0, %d2, %d1;") == "2:l");
  CHECK(origins("mad.wide.u32 %d4, %r0, 8, %b; ld.u64 %d1, [%b]; ld.u64 %d2, [%d4]; sub.s64 %d3, %a, %d1;"
                "cvta.to.global.u64 %d5, %d2; add.s64 %d0, %d5, %d3;") == "0:l 1:ll");
}

TEST_CASE("A pointer that moves by many untyped strides keeps its origin") {
  std::string code = "mov.b64 %d0, %a; st.u32 [%d0], 0; L:";
  for (int field = 0; field < 8; ++field)
    code +=
        cat("ld.param.u64 %d1, [s+", 8 * field, "]; @%p ", field % 3 ? "add" : "sub", ".s64 %d0, %d0, %d1;");
  CHECK(origins(code + "@%p bra L;") == "0:ls");
}

TEST_CASE("Pointers are followed through memory") {
  CHECK(origins("ld.param.v2.u64 {%d1, %d0}, [s+16];") == "3+24:l");
  CHECK(origins("mov.b64 %d1, s; mad.wide.u32 %d2, %r0, 8, %d1; ld.param.u64 %d0, [%d2];") == "3[]:l");
  CHECK(origins("mad.wide.u32 %d1, %r0, 8, %c; ld.u64 %d0, [%d1];") == "2:l 2[]:l");
  CHECK(origins("mad.wide.u32 %d1, %r0, 24, %c; ld.u64 %d0, [%d1+16];") == "2:l 2+16[]:l");
  CHECK(origins("ld.global.u64 %d0, [lut+8];", ".global .u64 lut[2];") == "@lut:l @lut+8[]:l");
  CHECK(origins("ld.const.u64 %d0, [lut];", ".const .u64 lut;") == "@lut+0[]:l");
  CHECK(origins(".local .b8 t[16]; st.local.v2.u64 [t], {%a, %b}; ld.local.u64 %d0, [t+8];") == "1:l");
  CHECK(origins(".shared .u64 t; st.shared.u64 [t], %b; ld.shared.u64 %d0, [t];") == "1:l");
  CHECK(origins(".shared .u64 t; cvta.shared.u64 %d1, t; selp.b64 %d0, %a, %d1, %p;") == "0:l?");
  CHECK(origins(".local .b8 t[64]; mov.b64 %d1, s; mov.b64 %d2, t; L: ld.param.u32 %r2, [%d1];"
                "st.local.u32 [%d2], %r2; add.s64 %d1, %d1, 4; add.s64 %d2, %d2, 4; @%p bra L;"
                "ld.local.u64 %d0, [t+40];") == "3+40:l");
}

TEST_CASE("One variable in shared memory does not hold what is stored in another") {
  const std::string stores =
      ".shared .u64 t[32], u[32]; mov.u32 %r2, t; mad.lo.u32 %r3, %r0, 8, %r2; st.shared.u64 [%r3], %a;"
      "mov.u32 %r4, u; add.u32 %r5, %r0, %r4; st.shared.v2.u64 [%r5], {%b, %b};";
  CHECK(origins(stores + "ld.shared.u64 %d0, [t+8];") == "0:l");
  CHECK(origins(stores + "ld.shared.u64 %d0, [%r4+8];") == "1:l");
  CHECK(origins(stores + "cp.async.ca.shared.global [u], [%c], 8; ld.shared.u64 %d0, [t];") == "0:l 2:l");
  for (const char* unsure :
       {"selp.b32 %r6, %r2, %r4, %p; ld.shared.u64 %d0, [%r6];",
        "ld.shared.u32 %r6, [t]; ld.shared.u64 %d0, [%r6];", "cvta.shared.u64 %d1, t; ld.u64 %d0, [%d1];",
        "st.shared.u64 [%r0], %b; ld.shared.u64 %d0, [t];"}) {
    CAPTURE(unsure);
    CHECK(origins(stores + unsure) == "0:l? 1:l?");
  }
  CHECK(origins("st.shared.u64 [t], %a; st.shared.u64 [u], %b; ld.shared.u64 %d0, [t];",
                ".extern .shared .u64 t[]; .extern .shared .u64 u[];") == "0:l? 1:l?");
}

TEST_CASE("Threads that exchange pointers read what was last stored, if all of them surely stored it") {
  // Each thread stores %a in its slot and later %b, and loads its neighbour's.
  const auto exchanged = [](std::string_view second, std::string_view block = ".reqntid 64") {
    std::string text = kernel(cat("mov.b32 %r2, smem; mad.lo.s32 %r3, %r0, 8, %r2; xor.b32 %r4, %r3, 8;"
                                  "st.shared.b64 [%r3], %a; bar.sync 0;",
                                  second, "ld.shared.b64 %d0, [%r4]; ld.global.u32 %r1, [%d0];"),
                              ".extern .shared .b8 smem[];");
    return operands(text.insert(text.find(") {") + 1, block));
  };
  CHECK(exchanged("st.shared.b64 [%r3], %b; bar.sync 0;") == "1:l");
  CHECK(exchanged("st.shared.b64 [%r3], %b; UNUSED: bar.sync 0;") == "1:l");
  CHECK(exchanged("st.shared.b64 [%r3+512], %b; bar.sync 0;") == "0:l");
  for (const char* unsure :
       {"st.shared.b64 [%r3+504], %b; bar.sync 0;", "st.shared.b64 [%r3], %b;",
        "@%p ret; st.shared.b64 [%r3], %b; bar.sync 0;", "st.shared.b64 [%r3], %b; bar.sync 1, 32;",
        "@%p st.shared.b64 [%r3], %b; bar.sync 0;", "@%p bra L; st.shared.b64 [%r3], %b; L: bar.sync 0;",
        "mov.u32 %r5, %ctaid.x; st.shared.b64 [%r5], %b; bar.sync 0;"}) {
    CAPTURE(unsure);
    CHECK(exchanged(unsure) == "0:l? 1:l?");
  }
  CHECK(exchanged("st.shared.b64 [%r3], %b; bar.sync 0;", "") == "0:l? 1:l?");
  CHECK(lower(read_file("test/policy/inputs/pointers_in_shared.ptx"), "*:2=stream", "sm_90a").outcomes() ==
        "applied applied applied applied");
}

TEST_CASE("A tensor map is followed from where the kernel builds it to where it is used") {
  const auto used = [](std::string_view code) {
    return operands(
        kernel(cat(".shared .b8 draft[256];", code,
                   "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%d0, {%r0}], [draft];")));
  };
  const std::string point = "tensormap.replace.tile.global_address.shared::cta.b1024.b64 ";
  const std::string place =
      "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned ";
  const std::string two = cat("@%p bra L;", point, "[draft], %a;", point, "[draft+128], %b; L:", place,
                              "[%c], [draft], 128;", place, "[%c+128], [draft+128], 128;");
  CHECK(used("tensormap.replace.tile.global_address.global.b1024.b64 [%c], %b; mov.b64 %d0, %c;") == "1:s");
  CHECK(used(two + "cvta.global.u64 %d0, %c;") == "0:s");
  CHECK(used(two + "mov.b64 %d0, 0; add.s64 %d1, %c, 128; @%p mov.b64 %d0, %d1;") == "1:s");
  CHECK(used(two + "add.s64 %d1, %c, 128; selp.b64 %d0, %c, %d1, %p;") == "0:s? 1:s?");
  CHECK(used(two + "mad.wide.u32 %d0, %r0, 128, %c;") == "0:s? 1:s? 2:s?");
  CHECK(used(two + "mov.b64 %d0, s;") == "3+0:s");
  CHECK(used(two + place + "[%c+256], [draft+256], 128; add.s64 %d0, %c, 256;") == "0:s? 1:s? 2:s?");
  CHECK(used(cat("mov.b64 %d0, %c;", point, "[draft], %a;", place,
                 "[%d0], [draft], 128; mov.b64 %d0, %b;")) == "1:s");
  CHECK(used(cat(point, "[draft], %a; @%p ", point, "[draft], %b;", place,
                 "[%c], [draft], 128; mov.b64 %d0, %c;")) == "0:s? 1:s?");
  // One draft for both, which only one thread fills in.
  const std::string in_turn =
      cat("@%p bra L;", point, "[draft], %a; L:", place, "[%c], [draft], 128; @%p bra M;", point,
          "[draft], %b; M:", place, "[%c+128], [draft], 128;");
  CHECK(used(in_turn + "mov.b64 %d0, %c;") == "0:s");
  CHECK(used(in_turn + "add.s64 %d0, %c, 128;") == "1:s");
  CHECK(used(cat("@%p bra L;", point, "[draft], %a; bra M; L:", point, "[draft], %b; M:", place,
                 "[%c], [draft], 128; mov.b64 %d0, %c;")) == "0:s? 1:s?");
}

TEST_CASE("What is not understood counts against the operands that reach it") {
  CHECK(origins("st.u32 [%b], 0; future.b64 %d0, %a;") == "0:l? 1:s");
  CHECK(origins("shr.u64 %d1, %a, 4; shl.b64 %d0, %d1, 4;") == "0:l?");
  CHECK(origins("future.global [%a]; mov.b64 %d0, %b;") == "0:l? 1:l");
  CHECK(origins("{ .param .b64 x; st.param.b64 [x], %a; call f, (x); } mov.b64 %d0, %b;",
                ".extern .func f(.param .b64 x);") == "0:l? 1:l");
  CHECK(origins("{ .param .b64 x; st.param.b64 [x], %a; call vprintf, (x, x); } mov.b64 %d0, %b;") == "1:l");
}

TEST_CASE("Calls are traced in their context") {
  const std::string next = ".func (.reg .b64 out) next(.reg .b64 in) { add.s64 out, in, 4; ret; }\n";
  CHECK(origins("call (%d1), next, (%a); st.u32 [%d1], 0; call (%d0), next, (%b);", next) == "0:s 1:l");
  const std::string recursive = ".func f(.reg .b64 in) { .reg .pred p; st.u32 [in], 0; @p call f, (in); }\n";
  CHECK(operands(kernel("call f, (%a); call f, (%b);", recursive)) == "0:s 1:s");
}

TEST_CASE("Call trees of any depth and breadth are traced or refused in bounded work") {
  const auto outcomes = [](int depth, size_t calls) {
    std::string functions = ".func f0(.reg .b64 in) { st.u32 [in], 0; }\n";
    for (int level = 1; level <= depth; ++level)
      functions += cat(".func f", level, "(.reg .b64 in) {",
                       join(std::vector(calls, cat("call f", level - 1, ", (in);")), ""), "}\n");
    return lower(kernel(cat("call f", depth, ", (%a);"), functions), "k:0=stream").outcomes();
  };
  CHECK(outcomes(5000, 1) == "applied");
  CHECK(outcomes(12, 2) == "applied");
  CHECK(outcomes(40, 2) == "untraceable");
}
