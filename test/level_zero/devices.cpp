// Peers, several drivers, and what a device says of itself.
#include "gate.hpp"
#include "rig.hpp"

namespace {

bool is_resident(const void* pointer, uint32_t device) {
  return ask_stand_in<bool>("stand_in_is_resident", pointer, device);
}

}  // namespace

TEST_CASE("A peer's memory is mapped before any command names it, since a table may point to it") {
  const std::vector<cp::Device> devices = cp::Device::all();
  const cp::Context alone(devices[1]);
  const cp::Buffer<char> earlier(alone, 64);
  const cp::Context context(devices);
  CHECK(is_resident(earlier.data(), 0));
  for (const uint32_t owner : {0, 1}) {
    for (const cp_memory_flags_t flags : {cp_memory_flags_t{}, cp_memory_flags_t{CP_MEMORY_EXPORTABLE}}) {
      const cp::Buffer<char> memory(context, 64, {.device = devices[owner].get(), .flags = flags});
      CHECK(is_resident(memory.data(), 1 - owner));
    }
  }
}

TEST_CASE("A driver that cannot map a peer's memory has no peer access, and still copies",
          "[.][no-mapping]") {
  const std::vector<cp::Device> devices = cp::Device::all();
  const cp::Context context(devices);
  CHECK_FALSE(cp::detail::fetch<cp_peer_info_t>(cpContextGetPeerInfo, context.get(), devices[0].get(),
                                                devices[1].get())
                  .accessible);
  CHECK(cpContextSetPeerAccess(context.get(), devices[0].get(), devices[1].get(), true) ==
        CP_RESULT_ERROR_UNSUPPORTED);
  const cp::Buffer<uint32_t> own(context, 2), peer(context, 2, {.device = devices[1].get()});
  const cp::Queue queue(context);
  queue.fill(own, 7);
  queue.copy(peer.data(), own.data(), 2 * sizeof(uint32_t));
  CHECK(queue.read(peer) == Words{7, 7});
}

TEST_CASE_METHOD(Rig, "A prefetch to another device ends while that device waits for it") {
  const std::vector<cp::Device> devices = cp::Device::all();
  const cp::Context both(devices);
  const ze_device_mem_alloc_desc_t on_device{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  const ze_host_mem_alloc_desc_t on_host{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void* memory = nullptr;
  REQUIRE(ZE(MemAllocShared)(native_context(), &on_device, &on_host, 64, 8, nullptr, &memory) ==
          ZE_RESULT_SUCCESS);
  const cp::Queue first(both, devices[0]), second(both, devices[1]);
  cp::detail::fetch<void*>(cpQueueGetNative, second.get());  // From now on its engine does the waiting.
  Gate gate(first.get());
  CHECK(cpEnqueuePrefetch(first.get(), memory, 64, devices[1].get()) == CP_RESULT_SUCCESS);
  second.wait_for(first.record());
  const cp::Event end = second.record();
  gate.open();
  end.wait();
  ZE(MemFree)(native_context(), memory);
}

TEST_CASE("The devices of every driver are listed, and each works in a context of its own",
          "[.][two-drivers]") {
  const std::vector<cp::Device> devices = cp::Device::all();
  REQUIRE(devices.size() == 2);
  CHECK_FAILS(cp::Context{devices}, CP_RESULT_ERROR_UNSUPPORTED, "different Level Zero drivers");
  for (const cp::Device& device : devices) {
    const cp::Context context(device);
    const cp::Buffer<uint32_t> words(context, 2);
    const cp::Queue queue(context);
    queue.fill(words, 7);
    CHECK(queue.read(words) == Words{7, 7});
  }
}

TEST_CASE_METHOD(Rig, "A device whose cooperative launches have one block lacks them, and has an occupancy",
                 "[.][arc]") {
  const cp::Program program(context,
                            cp::Image::from_code("kernel void k(global uint* p) { *p = 1; }", "k.cl"));
  program.build();
  const cp::Kernel kernel = program.kernel("k");
  // A compute unit has 128 threads, of 32 lanes each.
  CHECK(cp::detail::fetch<uint32_t>(cpKernelGetOccupancy, kernel.get(), device.get(), 256, 0) == 16);
  CHECK_FALSE(device.has(CP_FEATURE_COOPERATIVE_LAUNCH));
  CHECK_FAILS(queue.launch(kernel, {2, 1, 0, CP_LAUNCH_COOPERATIVE}, words), CP_RESULT_ERROR_UNSUPPORTED,
              "COOPERATIVE");
}
