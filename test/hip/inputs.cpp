// What the hip adapter takes and refuses, with no device.
#include "build/bundle.hpp"
#include "harness.hpp"
#include "policy/llvm/amdgpu.hpp"
#include "support/process.hpp"

namespace {

std::string code_object(const std::string& target) {
  return Built(target, input("shapes.ll")).output(CP_OUTPUT_BINARY);
}

cp::Image binary(const std::string& bytes) {
  return cp::Image::from_code(bytes, "given.co", CP_FORMAT_BINARY);
}
cp::Image source(const std::string& code) {
  return cp::Image::from_code("#include <cp/kernel.h>\n" + code, "given.hip");
}
cp::Image ir(const std::string& code) {
  return cp::Image::from_code("target triple = \"amdgcn-amd-amdhsa\"\n" + code, "given.ll");
}

std::string bundle_of(const Strings& ids, bool compressed) {
  const cp::TemporaryFolder folder;
  Strings command{BUNDLER,
                  "-type=o",
                  "-bundle-align=4096",
                  "-input=/dev/null",
                  "-output=" + folder / "bundle",
                  "-targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--" +
                      cp::join(ids, ",hipv4-amdgcn-amd-amdhsa--")};
  for (const std::string& id : ids) {
    cp::write_file(folder / id, code_object(id));
    command.push_back("-input=" + folder / id);
  }
  if (compressed) command.emplace_back("-compress");
  const cp::ProcessResult result = cp::run_process(command);
  INFO(result.output);
  REQUIRE(result.status == 0);
  return cp::read_file(folder / "bundle");
}

}  // namespace

TEST_CASE("An offload bundle gives each target its own code object") {
  for (const bool compressed : {false, true}) {
    const std::string bundle = bundle_of({"gfx942", "gfx1100", "gfx90a:xnack+", "gfx90a:xnack-"}, compressed);
    CHECK(bundle.starts_with("CCOB") == compressed);
    for (const char* target : {"gfx942", "gfx1100"})
      CHECK((Built(target, binary(bundle)).output(CP_OUTPUT_BINARY) == code_object(target)));
    // Only the runtime knows which mode the device is in.
    const Built both("gfx90a", binary(bundle));
    CHECK(both.output(CP_OUTPUT_BINARY).starts_with("__CLANG_OFFLOAD_BUNDLE__"));
    CHECK_THAT(both.output(CP_OUTPUT_ASSEMBLY), contains("fixed_copy:"));
    CHECK((Built("gfx90a:xnack-", binary(bundle)).output(CP_OUTPUT_BINARY) == code_object("gfx90a:xnack-")));
    CHECK_FAILS(Built("gfx1200", binary(bundle)), CP_RESULT_ERROR_INVALID_IMAGE, "gfx1100");
    for (const size_t size : {size_t{10}, size_t{40}, bundle.size() - 1})
      CHECK_FAILS(Built("gfx942", binary(bundle.substr(0, size))), CP_RESULT_ERROR_INVALID_IMAGE, "given.co");
  }
}

TEST_CASE("An option that only the link is given takes effect or is refused") {
  const cp::Image code = source("CP_KERNEL void add(float* p) { __syncthreads(); atomicAdd(p, p[1]); }");
  const auto bundle_from = [](const Built& built) {
    return cp::Image::from_code(built.output(CP_OUTPUT_BUNDLE), "given.cpb", CP_FORMAT_BUNDLE);
  };
  const std::map<std::string, Strings> options{
      {"gfx1100", {"-mwavefrontsize64", "-mcumode", "-mcode-object-version=4"}},
      {"gfx90a", {"-munsafe-fp-atomics", "-mtgsplit"}}};
  for (const auto& [target, own] : options) {
    const Built plain(target, code);
    for (const std::string& option : own) {
      CAPTURE(target, option);
      CHECK_FAILS(Built(target, bundle_from(plain), {.options = {option}}), CP_RESULT_ERROR_UNSUPPORTED,
                  option);
      const Built compiled_with_it(target, code, {.options = {option}});
      const std::string wanted = compiled_with_it.output(CP_OUTPUT_BINARY);
      CHECK((wanted != plain.output(CP_OUTPUT_BINARY)));
      const Built again(target, bundle_from(compiled_with_it), {.options = {option}});
      CHECK((again.output(CP_OUTPUT_BINARY) == wanted));
    }
  }
  // IR that has no setting of its own takes the option's.
  const Built open("gfx1100", input("shapes.ll"), {.options = {"-mcumode"}});
  CHECK((open.output(CP_OUTPUT_BINARY) != code_object("gfx1100")));
  for (const char* option : {"-mno-wavefrontsize64", "-mno-cumode"}) {
    for (const cp::Image& image : {code, input("shapes.ll")})
      CHECK_FAILS(Built("gfx90a", image, {.options = {option}}), CP_RESULT_ERROR_UNSUPPORTED, "gfx90a lacks");
  }
  CHECK_FAILS(Built("gfx1100", code, {.options = {"-mtgsplit"}}), CP_RESULT_ERROR_UNSUPPORTED,
              "gfx1100 lacks");
}

TEST_CASE("A stored bundle is built again, even with options that a new build would refuse") {
  const Built built("gfx90a", source("CP_KERNEL void copy(int* p, const int* q) { *p = *q; }"));
  cp::build::Artifact entry = cp::build::read_bundle(built.output(CP_OUTPUT_BUNDLE), "").at(0);
  entry.job.options = {"-mno-cumode", "-munsafe-fp-atomics", "-lm"};
  const cp::Image stored = cp::Image::from_code(cp::build::write_bundle(entry), "old.cpb", CP_FORMAT_BUNDLE);
  const Built again("gfx90a", stored, {.policies = {"copy:q=stream"}});
  CHECK((again.output(CP_OUTPUT_BINARY) != built.output(CP_OUTPUT_BINARY)));
}

TEST_CASE("Both spellings of -mllvm reach the code generator with IR") {
  const auto binary_with = [](const Strings& options) {
    return Built("gfx90a", input("shapes.ll"), {.options = options}).output(CP_OUTPUT_BINARY);
  };
  const std::string wanted = binary_with({"-mllvm", "-amdgpu-waitcnt-forcezero"});
  CHECK((wanted != code_object("gfx90a")));
  CHECK((binary_with({"-mllvm=-amdgpu-waitcnt-forcezero"}) == wanted));
}

TEST_CASE("A damaged code object is read or refused") {
  const std::string whole = code_object("gfx942");
  size_t refused = 0;
  for (size_t at = 0; at < whole.size(); at += at < 1024 ? 3 : 101) {
    std::string damaged = whole;
    damaged[at] ^= '\xC1';
    const cp_result_t result =
        failure_of([&] { Built("gfx942", binary(damaged), {.flags = CP_BUILD_NO_CACHE}); }).result;
    REQUIRE((result == CP_RESULT_SUCCESS || result == CP_RESULT_ERROR_INVALID_IMAGE));
    refused += result != CP_RESULT_SUCCESS;
  }
  CHECK(refused > 20);
}

TEST_CASE("A code object alone tells its parameters and kinds of variable") {
  const Built first("gfx90a", source(R"(
    CP_VARIABLE int own[3]; CP_CONSTANT int fixed[2]; CP_EXTERN_VARIABLE double outside[5];
    struct Pair { char tag; double* values; };
    CP_KERNEL void k(char a, Pair pair) { pair.values[a] = own[1] + fixed[1] + outside[4]; })"));
  const Built loaded("gfx90a", binary(first.output(CP_OUTPUT_BINARY)));
  std::set<std::string> found;
  for (const cp_variable_info_t& each : loaded.program.variables(loaded.device))
    found.insert(
        cp::cat(each.name, ' ', each.size, each.kind == CP_VARIABLE_KIND_CONSTANT ? " constant" : ""));
  CHECK(found == std::set<std::string>{"own 12", "fixed 8 constant", "outside 40"});
  const cp_kernel_info_t kernel = loaded.program.kernels(loaded.device).at(0);
  REQUIRE(kernel.parameter_count == 2);
  CHECK(cp::cat(kernel.parameters[1].name, ' ', kernel.parameters[1].size) == "pair 16");
}

TEST_CASE("Static variables keep storage that the host can name, and constants do not") {
  const cp::Image image = source(R"(
    static CP_VARIABLE int hidden;
    static CP_CONSTANT int factor = 3;
    static CP_VARIABLE const int table[2] = {1, 2};
    namespace { CP_VARIABLE int pair[2]; }
    void* host_code(int which) { return which ? &hidden : pair; }
    CP_KERNEL void k(int* out) {
      static CP_SHARED int staged;
      staged = *out;
      cp_barrier();
      *out = hidden * factor + pair[1] + table[staged];
    })");
  const cp::Image twin = cp::Image::from_code(R"(#include <cp/kernel.h>
    static CP_VARIABLE double hidden;
    double* more_host_code() { return &hidden; }
    CP_KERNEL void other(double* out) { *out = hidden; })",
                                              "twin.hip");
  const cp::Device device = cp::Device::offline("gfx942");
  const cp::Program program(cp::Context(device), {image, twin});
  program.build();
  std::multiset<std::string> found;
  for (const cp_variable_info_t& each : program.variables(device)) {
    const std::string_view symbol = each.symbol;
    found.insert(cp::cat(symbol.substr(0, symbol.find('.')), ' ', each.size,
                         each.kind == CP_VARIABLE_KIND_CONSTANT ? " constant" : ""));
  }
  CHECK(found == std::multiset<std::string>{"_ZL6hidden 4", "_ZL6hidden 8", "_ZL6factor 4 constant",
                                            "_ZN12_GLOBAL__N_14pairE 8"});
  CHECK(program.variable("factor").info(device).size == 4);
}

TEST_CASE("Kernels read a static constant from memory, where the host may have changed it", "[quick]") {
  const Built built("gfx942", source(R"(
    static CP_CONSTANT int factor = 0x123456;
    static CP_CONSTANT const int fixed = 0x654321;
    CP_KERNEL void k(int* out, float* wave) { out[0] = factor; out[1] = fixed; wave[cp_global_id(0)] = sinf(*wave); })"),
                    {.policies = {"k:out=stream"}});
  CHECK_THAT(built.output(CP_OUTPUT_ASSEMBLY),
             !contains("0x123456") && contains("0x654321") && contains(" nt"));
  const auto variables = built.program.variables(built.device);
  REQUIRE(variables.size() == 1);
  CHECK(std::string(variables[0].name) == "factor");
  CHECK(variables[0].kind == CP_VARIABLE_KIND_CONSTANT);
}

TEST_CASE("Equal builds give equal binaries, with the device libraries in them") {
  const cp::Image image =
      source(R"(CP_KERNEL void k(float* p) { p[0] = sinf(p[1]); printf("%f\n", p[2]); })");
  const cp::BuildOptions options{.policies = {"k:p=stream"}, .flags = CP_BUILD_NO_CACHE};
  CHECK((Built("gfx1100", image, options).output(CP_OUTPUT_BINARY) ==
         Built("gfx1100", image, options).output(CP_OUTPUT_BINARY)));
}

TEST_CASE("Wrong targets and inputs are named, and a compiler's crash stays outside") {
  CHECK_FAILS(cp::Device::offline("gfx9999"), CP_RESULT_ERROR_NOT_FOUND, "gfx942");
  const std::string lowered = Built("gfx942", input("operands.hip")).output(CP_OUTPUT_LOWERED);
  CHECK_FAILS(Built("gfx1100", cp::Image::from_code(lowered, "other.ll")), CP_RESULT_ERROR_INVALID_IMAGE,
              "gfx942");
  CHECK_FAILS(Built("gfx942", cp::Image::from_code("target triple = \"nvptx64\"", "other.ll")),
              CP_RESULT_ERROR_INVALID_IMAGE, "nvptx64");
  CHECK_FAILS(Built("gfx942", input("shapes.ll"), {.options = {"-ffast-math"}}), CP_RESULT_ERROR_UNSUPPORTED,
              "-ffast-math");
  CHECK_FAILS(Built("gfx942", input("shapes.ll"), {.options = {"--offload-arch=gfx90a"}}),
              CP_RESULT_ERROR_INVALID_ARGUMENT, "gfx90a");
  CHECK_FAILS(Built("gfx942", source("CP_EXTERN_VARIABLE int far; CP_VARIABLE int* near = &far;")),
              CP_RESULT_ERROR_UNSUPPORTED, "near");
  // RDNA 3's matrix instruction: LLVM aborts on it.
  CHECK_FAILS(Built("gfx90a",
                    ir(R"(define amdgpu_kernel void @k(ptr addrspace(1) %p, <16 x half> %a, <8 x float> %c) {
      %r = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v16f16(<16 x half> %a, <16 x half> %a, <8 x float> %c)
      store <8 x float> %r, ptr addrspace(1) %p
      ret void
    }
    declare <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v16f16(<16 x half>, <16 x half>, <8 x float>))")),
              CP_RESULT_ERROR_BUILD_FAILED, "wmma");
  // ROCm 6.3's hiprtc crashes on this target, and later ones know it.
  const Failure failure = failure_of([] { Built("gfx950", input("operands.hip")); });
  CHECK((failure.result == CP_RESULT_SUCCESS ||
         failure.message.find("does not know gfx950") != std::string::npos));
}

TEST_CASE("The spellings of LLVM 20 to 22 are lowered") {
  namespace llvm = cp::policy::llvm;
  const llvm::Module module = llvm::parse("new.ll", R"(%0 = type { i64, ptr }
    define amdgpu_kernel void @k(ptr addrspace(1) inreg readonly captures(none) %0, ptr addrspace(1) initializes((0, 8)) %1) {
      %3 = tail call noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x()
        #dbg_value(i32 %3, !1, !DIExpression(), !2)
      %4 = getelementptr inbounds nuw %0, ptr addrspace(1) %0, i32 %3
      %5 = tail call <2 x i32> @llvm.masked.load.v2i32.p1(ptr addrspace(1) align 8 %4, <2 x i1> splat (i1 true), <2 x i32> poison)
      %6 = tail call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %1, i16 0, i64 2147483646, i32 159744)
      tail call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %6, ptr addrspace(3) null, i32 4, i32 %3, i32 0, i32 0, i32 1), !alias.scope !3
      tail call void @llvm.amdgcn.load.to.lds.p1(ptr addrspace(1) %4, ptr addrspace(3) null, i32 4, i32 0, i32 0)
      ret void
      uselistorder i32 %3, { 1, 0 }
    })");
  cp::policy::Report report;
  const llvm::amdgpu::Lowered lowered = llvm::amdgpu::lower(
      module, {{{"k", {"", ""}}}}, cp::policy::parse_rules("k:0=stream\nk:1=stream", ""), "gfx950", report);
  CHECK(report.entries.size() == 3);
  CHECK_THAT(lowered.text, contains("align 8, !nontemporal") && contains("i32 0, i32 3), !alias.scope") &&
                               contains("i32 4, i32 0, i32 2)") && contains("nuw %0, ptr addrspace(1) %-v0"));
}

TEST_CASE("A pointer that is packed into a descriptor by hand is not passed over") {
  const cp::Image image = ir(R"(define amdgpu_kernel void @k(ptr addrspace(1) %p) {
      %address = ptrtoint ptr addrspace(1) %p to i64
      %pair = insertelement <2 x i64> <i64 0, i64 -1>, i64 %address, i32 0
      %descriptor = bitcast <2 x i64> %pair to <4 x i32>
      %value = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %descriptor, i32 0, i32 0, i32 0)
      store i32 %value, ptr addrspace(1) %p
      ret void
    }
    declare i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32>, i32, i32, i32))");
  CHECK_FAILS(Built("gfx942", image, {.policies = {"k:p=stream"}}), CP_RESULT_ERROR_POLICY_REFUSED,
              "untraceable");
}
