// The stand-in driver's PTX interpreter: what it computes, what it faults on, and what it refuses to load.
#include "failure.hpp"
#include "fixture.hpp"

namespace {

// Runs the instructions on one thread of the sm_80. They find 16 bytes at `out`, and leave a result in `d`
// if it has 64 bits, or in `r` if it has 32.
uint64_t run(const std::string& instructions) {
  const std::string text = R"(.version 8.0
    .target sm_80
    .address_size 64
    .visible .entry k(.param .u64 given) {
      .reg .b64 out, d; .reg .b32 r, s; .reg .pred p; .shared .align 4 .b8 tile[16];
      ld.param.u64 out, [given]; mov.b32 r, 0; mov.b32 s, 0; mov.b64 d, 0;
      )" + instructions + R"(
      cvt.u64.u32 out, r; or.b64 d, d, out; ld.param.u64 out, [given]; st.global.u64 [out], d;
    })";
  const cp::Context context(cp::Device::all().at(0));
  const cp::Program program(context, cp::Image::from_code(text, "k.ptx"));
  program.build();
  const cp::Buffer<uint64_t> out(context, 2);
  const cp::Queue queue(context);
  queue.launch(program.kernel("k"), {}, out);
  return queue.read(out)[0];
}

}  // namespace

TEST_CASE("instructions heed their types' signs and widths") {
  const auto [instructions, expected] = GENERATE(table<std::string, uint64_t>(
      {{"mul.wide.s32 d, -2, 3;", -6},
       {"mul.hi.u64 d, -1, -1;", -2},
       {"shr.s32 r, -8, 40;", 0xffffffff},
       {"shr.u32 r, -8, 1;", 0x7ffffffc},
       {"rem.s32 r, -7, 4;", 0xfffffffd},
       {"bfe.s32 r, 0xf0, 4, 4;", 0xffffffff},
       {"bfi.b32 r, 0xab, 0xffff, 4, 8;", 0xfabf},
       {"prmt.b32 r, 0x03028100, 0x07060504, 0x7914;", 0x07ff8104},
       {"setp.lt.u32 p, -1, 1; @!p mov.b32 r, 5; @p mov.b32 r, 6;", 5},
       {"cvt.rzi.s32.f32 r, 0f7F000000;", 0x7fffffff},
       {"mov.b32 s, 2; mov.b64 d, {r, s};", uint64_t{2} << 32},
       {"st.global.u8 [out], 0x80; ld.global.s8 r, [out];", 0xffffff80},
       {"st.shared.u32 [tile], 1; st.global.u32 [out], 2; cp.async.ca.shared.global [tile], [out], 4;"
        "ld.shared.u32 s, [tile]; cp.async.wait_all; ld.shared.u32 r, [tile]; mad.lo.u32 r, s, 10, r;",
        12}}));
  INFO(instructions);
  CHECK(run(instructions) == expected);
}

TEST_CASE("a bad access is a fault of the device") {
  const auto [instructions, code] =
      GENERATE(table<std::string, std::string>({{"ld.global.u32 r, [d];", "700"},
                                                {"ld.shared.u32 r, [tile+16];", "700"},
                                                {"ld.global.u32 r, [out+2];", "716"},
                                                {"trap;", "719"}}));
  INFO(instructions);
  const Failure failure = failure_of([&text = instructions] { run(text); });
  stand_in::set_lasting_error(CUDA_SUCCESS);
  CHECK(failure.result == CP_RESULT_ERROR_DEVICE_FAULT);
  CHECK_THAT(failure.message, contains(code));
}

TEST_CASE("a module with an unknown instruction, qualifier or special register does not load") {
  const std::string instruction =
      GENERATE("activemask.b32 r;", "add.sat.s32 r, r, 1;", "add.rz.f32 r, r, s;", "mov.u32 r, %smid;");
  INFO(instruction);
  Failure failure;
  const std::string printed = printed_by([&] { failure = failure_of([&] { run(instruction); }); });
  CHECK(failure.result == CP_RESULT_ERROR_UNSUPPORTED);
  CHECK_THAT(printed, contains("CUDA rule broken: the stand-in cannot run") && contains(instruction));
}
