#include "catch.hpp"
#include "policy/llvm/lower.hpp"
#include "support/error.hpp"

namespace cp::policy::llvm {
namespace {

// Written by hand, with spellings from LLVM 18 to 22.
constexpr std::string_view sample = R"ir(; a comment
target triple = "amdgcn-amd-amdhsa"
%struct.S = type { i8, double, [3 x i16] }
%"class.a<b, c>" = type <{ i8, %struct.S }>
@text = private constant [6 x i8] c"a;%0,\00", align 1
@"odd name" = external addrspace(1) global [0 x i32], align 4
@second = addrspace(1) global ptr addrspace(1) getelementptr inbounds nuw (i8, ptr addrspace(1) @"odd name", i64 4)

define amdgpu_kernel void @k(ptr addrspace(1) noundef align 16 captures(none) %0, ptr byval(%struct.S) align 8 %s) #0 {
  %2 = tail call noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x()
    #dbg_value(i32 %2, !1, !DIExpression(), !2)
  %3 = zext nneg i32 %2 to i64
  %p = getelementptr inbounds nuw <4 x float>, ptr addrspace(1) %0, i64 %3
  %v = load <4 x float>, ptr addrspace(1) %p, align 16, !nontemporal !0
  %m = fcmp nnan ogt <4 x float> %v, splat (float 1.000000e+00)
  %w = shufflevector <4 x float> %v, <4 x float> poison, <2 x i32> <i32 0, i32 2>
  %x = cmpxchg weak ptr addrspace(1) %0, i32 0, i32 %2 syncscope("agent") monotonic monotonic, align 4
  %ok = extractvalue { i32, i1 } %x, 1
  %n = call i32 (ptr, ...) @printf(ptr @text, i1 %ok)
  switch i32 %2, label %4 [
    i32 1, label %"a label"
  ]
"a label":                                        ; preds = %1
  br label %4
4:
  %5 = phi i64 [ %3, %1 ], [ -1, %"a label" ]
  ret void
}
declare i32 @printf(ptr, ...)
attributes #0 = { nounwind "a"="b;c" }
!0 = !{i32 1}
)ir";

}  // namespace

TEST_CASE("a module's parts are found") {
  const Module module = parse("sample", sample);
  CHECK(module.triple == "amdgcn-amd-amdhsa");
  CHECK(module.globals[0].value == R"(c"a;%0,\00")");
  CHECK((symbol_of(module.globals[1].name) == "odd name" && module.globals[1].value.empty()));
  CHECK(module.globals[1].address_space() == 1);
  CHECK(Instruction(*as_instruction(module.globals[2].value)).operands[1].text == "4");

  const Function& kernel = *module.function("@k");
  CHECK((kernel.parameters[0].type == "ptr addrspace(1)" && !kernel.parameters[0].named));
  CHECK(value_type(kernel.parameters[1]) == "%struct.S");
  std::vector<std::string> types;
  for (const Instruction& instruction : kernel.blocks[0].instructions)
    types.push_back(module.result_type(instruction));
  CHECK(join(types, "|") ==
        "i32|void|i64|ptr addrspace(1)|<4 x float>|<4 x i1>|<2 x float>|{ i32, i1 }|i1|i32|void");
  CHECK(kernel.blocks[0].instructions.back().labels ==
        std::vector{kernel.blocks[2].label, kernel.blocks[1].label});
  CHECK(kernel.blocks[2].instructions[0].labels[0] == kernel.blocks[0].label);
  CHECK(kernel.blocks[0].instructions[4].line == 14);
}

TEST_CASE("types are laid out as C does") {
  const Module module = parse("sample", sample);
  CHECK((module.layout("%struct.S").size == 24 && module.layout("%struct.S").alignment == 8));
  CHECK(module.layout("[2 x %\"class.a<b, c>\"]").size == 50);
  CHECK(module.member("%struct.S", 2) == std::pair<std::string, uint64_t>("[3 x i16]", 16));
  CHECK(module.layout("<3 x float>").size == 16);
}

TEST_CASE("printed text reads back the same, whatever its line ends") {
  const std::string printed = print(parse("sample", sample));
  CHECK(print(parse("again", printed)) == printed);
  CHECK(print(parse("windows", "\xEF\xBB\xBF" + join(split(sample, '\n'), "\r\n"))) == printed);
}

TEST_CASE("malformed text is refused with its place") {
  CHECK_THROWS_WITH(parse("a.ll", "\nint main() {}"), contains("a.ll:2: this is not LLVM IR"));
  CHECK_THROWS_WITH(parse("a.ll", "define void @f() {\n  store i32 1\n}"), contains("a.ll:2: malformed"));
  CHECK_THROWS_WITH(parse("a.ll", "define void @f() {\n  br label %gone\n}"), contains("%gone"));
  CHECK_THROWS_WITH(parse("a.ll", "define void @f() {\n  ret void\n"), contains("ends inside"));
  CHECK_THROWS_WITH(parse("a.ll", "%a = type { %a }").layout("%a"), contains("nests too deeply"));
  CHECK_THROWS_WITH(Module().layout("[9999999999 x [9999999999 x i8]]"), contains("too large"));
}

TEST_CASE("text with any one piece missing is read or refused") {
  size_t refused = 0;
  for (size_t at = 0; at < sample.size(); ++at) {
    for (const size_t missing : {size_t{1}, size_t{9}, sample.size()}) {
      try {
        survey(parse("cut", std::string(sample).erase(at, missing)), {{{"k", {"", "s"}}}});
      } catch (const Error& error) {
        if (error.code() != CP_RESULT_ERROR_INVALID_IMAGE) FAIL(error.what());
        ++refused;
      }
    }
  }
  CHECK(refused > sample.size() / 2);
}

}  // namespace cp::policy::llvm
