// What the driver is told about memory: uncached allocations, advice and long fills.
#include <sys/mman.h>
#include <sys/prctl.h>

#include "rig.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace {

bool is_uncached(const void* pointer) { return ask_stand_in<bool>("stand_in_is_uncached", pointer); }

// Shared memory that belongs to the device, as libcp's own does on a machine with one GPU.
struct Migrating : Rig {
  Migrating() {
    const ze_device_mem_alloc_desc_t on_device{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    const ze_host_mem_alloc_desc_t on_host{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    REQUIRE(ZE(MemAllocShared)(native_context(), &on_device, &on_host, 64, 8, native_device(), &memory) ==
            ZE_RESULT_SUCCESS);
  }
  ~Migrating() { ZE(MemFree)(native_context(), memory); }

  // Returns the advice that then holds in the driver.
  uint32_t advise(cp_advice_t advice, cp_device_handle_t location) const {
    cp::check(cpMemAdvise(context.get(), memory, 64, advice, location));
    return ask_stand_in<uint32_t, const void*>("stand_in_advice", memory, 0U);
  }

  void* memory = nullptr;
};

constexpr uint32_t read_mostly = 1 << ZE_MEMORY_ADVICE_SET_READ_MOSTLY;
constexpr uint32_t prefers_device = 1 << ZE_MEMORY_ADVICE_SET_PREFERRED_LOCATION;
constexpr uint32_t prefers_host = 1 << 8;

}  // namespace

TEST_CASE("An allocation that bypasses the shared cache is uncached in the driver") {
  const Rig rig;
  CHECK(is_uncached(cp::Buffer<char>(rig.context, 1, {.policy = CP_ACCESS_BYPASS_L2}).data()));
  CHECK_FALSE(is_uncached(rig.words.data()));
}

TEST_CASE("An exportable allocation of any size leaves no descriptor open, and may be uncached") {
  const Rig rig;
  const auto open_files = [] { return cp::list_folder("/proc/self/fd").size(); };
  const size_t before = open_files();
  for (const size_t size : {1, 40 << 20}) {
    cp_memory_desc_t desc{.flags = CP_MEMORY_EXPORTABLE};
    desc.policy = CP_ACCESS_BYPASS_L2;
    const cp::Buffer<char> memory(rig.context, size, desc);
    CHECK(is_uncached(memory.data()));
    CHECK(open_files() == before + 1);
  }
  CHECK(open_files() == before);
}

TEST_CASE_METHOD(Rig, "Memory that bypasses the shared cache does so in a process that imports it") {
  const cp::Buffer<uint32_t> memory(context, 1,
                                    {.policy = CP_ACCESS_BYPASS_L2, .flags = CP_MEMORY_EXPORTABLE});
  const void* ticket = nullptr;
  size_t size = 0;
  cp::check(cpMemExport(context.get(), memory.data(), &ticket, &size));
  const cp::TemporaryFolder folder;
  cp::write_file(folder / "ticket", {static_cast<const char*>(ticket), size});
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  const cp::ProcessResult importer =
      cp::run_process({"/proc/self/exe", "[importer]"}, {"TICKET=" + folder / "ticket"});
  INFO(importer.output);
  CHECK(importer.status == 0);
  CHECK(queue.read(memory) == Words{7});
}

TEST_CASE_METHOD(Rig, "The importing process of the test above", "[.][importer]") {
  const std::string ticket = cp::read_file(std::getenv("TICKET"));
  const cp_import_desc_t desc{.ticket = ticket.data(), .ticket_size = ticket.size()};
  void* const memory = cp::detail::fetch<void*>(cpMemImport, context.get(), &desc);
  CHECK(is_uncached(memory));
  cp::check(cpEnqueueFill(queue.get(), memory, "\7\0\0", 4, 4));
  queue.wait();
  cp::check(cpMemFree(context.get(), memory));
}

TEST_CASE_METHOD(Migrating, "Advice replaces the last, so that memory keeps migrating") {
  CHECK(advise(CP_ADVICE_READ_MOSTLY, nullptr) == read_mostly);
  CHECK(advise(CP_ADVICE_PREFERRED_LOCATION, device.get()) == prefers_device);
  CHECK(advise(CP_ADVICE_READ_MOSTLY, nullptr) == read_mostly);
  CHECK(advise(CP_ADVICE_NONE, nullptr) == 0);
}

TEST_CASE_METHOD(Migrating, "A driver that cannot prefer the host refuses that advice") {
  CHECK_FAILS(advise(CP_ADVICE_PREFERRED_LOCATION, nullptr), CP_RESULT_ERROR_UNSUPPORTED, "prefer the host");
}

TEST_CASE_METHOD(Migrating, "A driver that can prefer the host is told to", "[.][api-1.5]") {
  CHECK(advise(CP_ADVICE_PREFERRED_LOCATION, nullptr) == prefers_host);
  CHECK(advise(CP_ADVICE_PREFERRED_LOCATION, device.get()) == prefers_device);
  CHECK(advise(CP_ADVICE_PREFERRED_LOCATION, nullptr) == prefers_host);
  CHECK(advise(CP_ADVICE_NONE, nullptr) == 0);
}

// The fill is recorded and never runs, so its addresses need no memory.
TEST_CASE_METHOD(Rig, "A fill of over 16 GiB reaches the driver whole") {
  constexpr size_t size = (size_t{16} << 30) + 4096;
  void* const start = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(start != MAP_FAILED);
  ask_stand_in<void>("stand_in_adopt", static_cast<char*>(start), size);
  const auto before = ask_stand_in<size_t>("stand_in_filled_bytes");
  cp::check(cpQueueBeginRecording(queue.get()));
  cp::check(cpEnqueueFill(queue.get(), start, "abcd", 4, size));
  cp::check(cpGraphRelease(cp::detail::fetch<cp_graph_handle_t>(cpQueueEndRecording, queue.get())));
  CHECK(ask_stand_in<size_t>("stand_in_filled_bytes") - before == size);
  ZE(MemFree)(native_context(), start);
}
