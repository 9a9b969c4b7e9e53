// What the conformance suite cannot know about this adapter, on the stand-in driver.
#include <algorithm>
#include <random>
#include <set>

#include "rig.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace {

using Bytes = std::vector<uint8_t>;

constexpr const char* fixed_block = R"(
  kernel __attribute__((reqd_work_group_size(4, 2, 1))) void number(global uint* out, uint first) {
    out[get_global_id(1) * 4 + get_global_id(0)] = first + get_global_id(1);
  })";

}  // namespace

TEST_CASE("Policies change no byte, whatever the shape of the access") {
  const Rig rig;
  const cp::Program program(rig.context,
                            cp::Image::from_file("test/policy_spirv/shapes.cl", CP_FORMAT_OPENCL_C));
  program.build({.variants = {{"both", {"shapes:in=stream", "shapes:out=bypass_l1"}},
                              {"loads", {"shapes:in=volatile"}}}});
  Bytes values(2 * 8192);
  std::ranges::generate(values, std::mt19937(1));
  const cp::Buffer<uint8_t> in(rig.context, values.size());
  const cp::Buffer<uint8_t> out(rig.context, values.size());
  rig.queue.write(in, values);
  const auto run = [&](const cp::Kernel& kernel) {
    rig.queue.fill(out, 0xee);
    rig.queue.launch(kernel, {1, 2}, in, out, 77U);
    return rig.queue.read(out);
  };
  const Bytes plain = run(program.kernel("shapes"));
  CHECK(plain[8192] == static_cast<uint8_t>(values[8192] + 1));
  for (const char* variant : {"both", "loads"}) {
    CAPTURE(variant);
    CHECK(std::ranges::mismatch(run(program.kernel("shapes").variant(variant)), plain).in2 - plain.begin() ==
          2 * 8192);
  }
}

TEST_CASE("A binary from ocloc itself runs, with the block that it requires") {
  const cp::TemporaryFolder folder;
  cp::write_file(folder / "number.cl", fixed_block);
  const Rig rig;
  const auto compiled = [&](const std::string& option) {
    REQUIRE(cp::run_process({OCLOC, "compile", "-file", folder / "number.cl", "-device", "pvc", "-out_dir",
                             folder.path(), "-output", "number", "-output_no_suffix", option})
                .status == 0);
    const std::string path = cp::is_file(folder / "number") ? folder / "number" : folder / "number.bin";
    cp::Program program(rig.context, cp::Image::from_file(path));
    program.build();
    return program.kernel("number");
  };
  const cp::Kernel kernel = compiled("-q");
  rig.queue.launch(kernel, {1, {4, 2}}, rig.words, 5U);
  CHECK(rig.queue.read(rig.words) == std::vector<uint32_t>{5, 5, 5, 5, 6, 6, 6, 6});
  CHECK_FAILS(rig.queue.launch(kernel, {1, 8}, rig.words, 5U), CP_RESULT_ERROR_INVALID_LAUNCH, "4x2x1");
  const cp_launch_offset_t offset{nullptr, CP_EXTENSION_LAUNCH_OFFSET, uint64_t{1} << 32};
  CHECK_FAILS(rig.queue.launch(kernel, {1, {4, 2}, 0, 0, &offset}, rig.words, 5U),
              CP_RESULT_ERROR_INVALID_LAUNCH, "32 bits");
  CHECK_FAILS(compiled("-exclude_ir"), CP_RESULT_ERROR_INVALID_IMAGE, "SPIR-V");
}

TEST_CASE("Peer access starts on, with the atomics that the driver reports") {
  const std::vector<cp::Device> devices = cp::Device::all();
  const cp::Context context(devices);
  for (const size_t from : {0, 1}) {
    const auto info = cp::detail::fetch<cp_peer_info_t>(cpContextGetPeerInfo, context.get(),
                                                        devices[from].get(), devices[1 - from].get());
    CHECK((info.accessible && info.direct && info.atomics == (from == 0)));
  }
}

TEST_CASE("Intel's validation layer is on") {
  const Rig rig;
  // The stand-in would take this size, which the layer forbids.
  void* pointer = nullptr;
  const ze_host_mem_alloc_desc_t desc{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  CHECK(ZE(MemAllocHost)(rig.native_context(), &desc, 0, 8, &pointer) == ZE_RESULT_ERROR_UNSUPPORTED_SIZE);
}

TEST_CASE("Events are used again") {
  const Rig rig;
  std::set<void*> seen;
  for (int i = 0; i < 1000; ++i) {
    const cp::Event event = rig.queue.record();
    void* native = nullptr;
    cp::check(cpEventGetNative(event.get(), &native));
    seen.insert(native);
    event.wait();
  }
  CHECK(seen.size() <= 2);
}
