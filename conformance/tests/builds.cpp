// Building for one device or all: options, states, failures, rebuilds and the cache.
#include <cstdio>

#include "harness/builds.hpp"

using namespace conformance;

namespace {

constexpr const char* counter_source = R"(
  CP_VARIABLE uint32_t counter = 5;
  CP_KERNEL void next(CP_GLOBAL uint32_t* out) { *out = counter += V; })";

cp_cache_info_t cache_info() {
  cp_cache_info_t info{};
  ok(cpCacheGetInfo(&info));
  return info;
}

}  // namespace

TEST_CASE("A program has kernels only once it is built", "[build][no-results]") {
  Program none;
  fails(cpProgramCreate(context(), 0, nullptr, none.out()), CP_RESULT_ERROR_INVALID_ARGUMENT, {"image"});
  const Program program = make_program({basic_image()});
  Kernel kernel;
  fails(cpProgramGetKernel(program, "add", kernel.out()), CP_RESULT_ERROR_NOT_BUILT);
  ok(cpProgramBuild(program, 0, nullptr));
  ok(cpProgramGetKernel(program, "add", kernel.out()));
  fails(cpProgramGetKernel(program, "absent", kernel.out()), CP_RESULT_ERROR_NOT_FOUND, {"absent"});
}

TEST_CASE("A format that the device lacks is refused", "[build][no-results]") {
  using namespace std::string_view_literals;
  for (const auto& [format, bytes] : {std::pair{CP_FORMAT_SOURCE, "int x;"sv},
                                      {CP_FORMAT_PTX, ".version 7.0\n.target sm_75\n"sv},
                                      {CP_FORMAT_LLVM_IR, "@x = global i32 0\n"sv},
                                      {CP_FORMAT_SPIRV, "\x03\x02\x23\x07\0\0\1\0"sv},
                                      {CP_FORMAT_OPENCL_C, "kernel void k() {}"sv}}) {
    if (builds(format)) continue;
    INFO(enum_name("cp_format_t", format));
    const Image image = make_image(bytes, format);
    cp_image_handle_t handle = image;
    Program program;
    const cp_result_t created = cpProgramCreate(context(), 1, &handle, program.out());
    fails(created ? created : build(program), CP_RESULT_ERROR_UNSUPPORTED);
  }
}

TEST_CASE("A malformed binary is refused, and a good one then runs", "[build]") {
  NEEDS({builds(CP_FORMAT_BINARY), "a binary format"});
  for (const std::string& bytes : {std::string("no binary at all"), "\177ELF" + random_bytes(300)}) {
    fails(build(make_program({make_image(bytes, CP_FORMAT_BINARY, "noise.bin")})),
          CP_RESULT_ERROR_INVALID_IMAGE, {"noise.bin"});
  }
  check_adds(get_kernel(built(basic_image()), "add"));
}

TEST_CASE("A compiler's error gives its file, line and cause", "[build][no-results]") {
  NEEDS(CP_FEATURE_REFLECTION, source());
  const Program program = make_program({source_image("\n\nCP_KERNEL void k() { mistake(); }", "faulty.cu")});
  CHECK(build_info(program).state == CP_BUILD_STATE_NOT_BUILT);
  fails(build(program, {.options = {"-DTRIED"}}), CP_RESULT_ERROR_BUILD_FAILED, {"faulty.cu", "mistake"});
  for (cp_device_handle_t one : devices()) {
    const cp_build_info_t info = build_info(program, one);
    CHECK(info.state == CP_BUILD_STATE_FAILED);
    CHECK(info.result == CP_RESULT_ERROR_BUILD_FAILED);
    CHECK_THAT(info.log, contains("faulty.cu:4") || contains("faulty.cu(4)"));
    CHECK(options_of(program, one) == Strings{"-DTRIED"});
  }
  const void* data = nullptr;
  size_t size = 0;
  fails(cpProgramGetOutput(program, device(), CP_OUTPUT_BINARY, &data, &size), CP_RESULT_ERROR_NOT_BUILT);
}

TEST_CASE("An unknown option is not dropped", "[build][no-results]") {
  CHECK(build(make_program({basic_image()}), {.options = {"--no-such-option"}}) != CP_RESULT_SUCCESS);
  CHECK_THAT(last_error(), contains("no-such-option"));
}

TEST_CASE("Includes are found beside the file and through -I, and changes to them count", "[build]") {
  NEEDS(source());
  const Scratch beside;
  const Scratch elsewhere;
  beside.write("near.h", "#define NEAR 100\n");
  const std::string path = beside.write("kernel.cu", R"(#include <cp/kernel.h>
    #include "near.h"
    #include <far.h>
    CP_KERNEL void sum(CP_GLOBAL uint32_t* out) { *out = NEAR + FAR; })");
  const cp_image_desc_t desc{.path = path.c_str()};
  Image image;
  ok(cpImageCreate(&desc, image.out()));
  for (const uint32_t far : {1, 2}) {
    elsewhere.write("far.h", "#define FAR " + std::to_string(far) + '\n');
    CHECK(result_of(get_kernel(built(image, {.options = {"-I" + elsewhere.path()}}), "sum")) == 100 + far);
  }
}

TEST_CASE("A rebuild replaces the build, unless it is the same request or fails", "[build][variable]") {
  NEEDS(CP_FEATURE_REFLECTION, CP_FEATURE_VARIABLES, source());
  const Program program = built(counter_source, {.options = {"-DV=1"}});
  const Kernel next = get_kernel(program, "next");
  const Variable counter = get_variable(program, "counter");
  CHECK(result_of(next) == 6);
  CHECK(build_info(program).state == CP_BUILD_STATE_BUILT);
  CHECK_THAT(build_info(program).target, contains(text(CP_DEVICE_STRING_TARGET)));

  ok(build(program, {.options = {"-DV=1"}}));
  CHECK(result_of(next) == 7);

  fails(build(program, {.options = {"-DV=mistake"}}), CP_RESULT_ERROR_BUILD_FAILED, {"mistake"});
  const cp_build_info_t info = build_info(program);
  CHECK(info.state == CP_BUILD_STATE_BUILT);
  CHECK(info.result == CP_RESULT_ERROR_BUILD_FAILED);
  CHECK_THAT(info.log, contains("mistake"));
  CHECK(options_of(program) == Strings{"-DV=1"});
  CHECK(result_of(next) == 8);

  ok(build(program, {.options = {"-DV=100"}}));
  CHECK(build_info(program).result == CP_RESULT_SUCCESS);
  CHECK(read_word(counter) == 5);
  CHECK(result_of(next) == 105);
  CHECK(read_word(counter) == 105);
}

TEST_CASE("A handle whose kernel a rebuild removed is refused", "[build][no-results]") {
  NEEDS(source());
  const Program program = built("CP_KERNEL void NAME() {}", {.options = {"-DNAME=early"}});
  const Kernel early = get_kernel(program, "early");
  ok(launch(queue(), early, shape(1, 1)));
  ok(build(program, {.options = {"-DNAME=late"}}));
  fails(launch(queue(), early, shape(1, 1)), CP_RESULT_ERROR_NOT_FOUND, {"early"});
  ok(launch(queue(), get_kernel(program, "late"), shape(1, 1)));
  ok(cpQueueWait(queue()));
}

TEST_CASE("The disk cache serves what it kept, and is cleared of that alone", "[build][cache]") {
  NEEDS(CP_FEATURE_REFLECTION, source());
  const Scratch folder;
  const Setting setting("CP_CACHE_DIR", folder.path());
  const std::string bystander = folder.write("notes.txt", "not an entry");
  REQUIRE(cache_info().path == folder.path());
  const auto from_cache = [](uint32_t step, cp_build_flags_t flags = 0) {
    const Program program =
        built(counter_source, {.options = {"-DV=" + std::to_string(step)}, .flags = flags});
    CHECK(result_of(get_kernel(program, "next")) == 5 + step);
    return build_info(program).cached;
  };
  CHECK_FALSE(from_cache(1, CP_BUILD_NO_CACHE));
  CHECK(cache_info().entries == 0);
  CHECK_FALSE(from_cache(1));
  NEEDS({cache_info().entries > 0, "an adapter that uses the disk cache"});
  CHECK(cache_info().bytes > 0);
  CHECK(from_cache(1));
  CHECK(from_cache(1, CP_BUILD_CACHE_ONLY));
  const auto without_compiler = [](cp_build_flags_t flags) {
    return build(make_program({source_image(counter_source)}),
                 {.options = {"-DV=2"}, .flags = CP_BUILD_CACHE_ONLY | flags});
  };
  CHECK(without_compiler(0) == CP_RESULT_ERROR_NOT_FOUND);
  CHECK(without_compiler(CP_BUILD_NO_CACHE) == CP_RESULT_ERROR_INVALID_ARGUMENT);
  CHECK_FALSE(from_cache(2));
  CHECK_FALSE(from_cache(1, CP_BUILD_NO_CACHE));
  ok(cpCacheClear());
  CHECK(cache_info().entries == 0);
  CHECK(std::remove(bystander.c_str()) == 0);
}

TEST_CASE("Building the same again keeps the variables, also where the cache has no key", "[build][cache]") {
  NEEDS(source());
  const std::string unknowable = std::string("// __DATE__\n") + counter_source;
  const Program program = built(unknowable.c_str(), {.options = {"-DV=1"}});
  CHECK(result_of(get_kernel(program, "next")) == 6);
  ok(build(program, {.options = {"-DV=1"}}));
  CHECK(result_of(get_kernel(program, "next")) == 7);
  ok(build(program, {.options = {"-DV=10"}}));
  CHECK(result_of(get_kernel(program, "next")) == 15);
}
