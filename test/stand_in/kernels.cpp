// The checks around a kernel's run, and the threads of a cooperative one.
#include "stand_in/kernels.hpp"

#include <algorithm>
#include <cstring>

#include "driver_calls.hpp"
#include "stand_in/sharing.hpp"

namespace stand_in {
namespace {

void run(const Launch& launch) {
  if (!launch.cooperative) return launch.run_blocks(0, launch.blocks);
  std::vector<std::future<void>> all(launch.blocks);
  for (uint64_t i = 0; i < launch.blocks; ++i)
    all[i] = std::async(std::launch::async, launch.run_blocks, i, i + 1);
  for (auto& one : all) one.get();
}

}  // namespace

int blocks_per_unit(uint64_t threads, size_t shared_bytes, size_t room) {
  return static_cast<int>(
      std::min<size_t>({2, most_threads / threads, room / std::max<size_t>(1, shared_bytes)}));
}

void ModuleUse::unload() {
  rule(running == 0, error::invalid_value, "a module is unloaded before its kernels end");
  unloaded = true;
}

void Arguments::put(size_t offset, const void* value, size_t size) {
  expect(offset + size <= sizeof bytes_, error::invalid_value);
  std::memcpy(bytes_ + offset, value, size);
  if (size == sizeof(void*)) std::memcpy(static_cast<void*>(&words_.emplace_back()), value, size);
}

void Arguments::require_reach(int device) const {
  for (const void* pointer : words_) stand_in::require_reach(device, pointer);
}

Stream::Node kernel_node(Launch launch) {
  expect(!launch.cooperative || launch.blocks <= uint64_t{unit_count} * launch.blocks_per_unit,
         error::cooperative_too_large);
  count_kernel_launch();
  return [launch = std::move(launch)](Stream& on) {
    rule(!launch.module->unloaded, error::invalid_handle, "a graph runs a kernel whose module was unloaded");
    launch.arguments->require_reach(on.device);
    ++launch.module->running;
    const std::shared_ptr<void> running(nullptr, [module = launch.module](void*) { --module->running; });
    on.enqueue([launch, running, device = on.device] {
      launch.arguments->require_reach(device);  // Peer access must last until now.
      run(launch);
    });
  };
}

}  // namespace stand_in
