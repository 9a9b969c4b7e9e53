// A Level Zero GPU.
#pragma once

#include "level_zero/driver.hpp"
#include "level_zero/managed.hpp"
#include "level_zero/peer_memory.hpp"
#include "runtime/adapter.hpp"
#include "support/once.hpp"

namespace cp::level_zero {

class Device;

// One driver, with the context that all its devices share, so that they can use each other's memory and
// events.
struct Driver {
  ze_driver_handle_t handle = nullptr;
  ze_api_version_t version{};
  std::vector<Device*> devices;
  ManagedMemory managed;
  PeerMemory peer_memory;

  ze_context_handle_t context();
  Placement placement() const;

 private:
  Once once_;
  ze_context_handle_t context_ = nullptr;
};

// What the adapter needs to know beside runtime::DeviceInfo.
struct Facts {
  uint32_t queue_group = 0;
  size_t longest_fill_pattern = 0;
  uint64_t largest_allocation = 0;  // Without the extension that lifts this limit.
  uint64_t ticks_per_second = 1;
  uint32_t timestamp_bits = 64;
  bool integrated = false;         // Its memory is the host's.
  bool host_atomics = false;       // Kernels have atomics on pinned memory.
  bool concurrent_shared = false;  // The host may use a shared allocation while kernels do.
  uint32_t unit_threads = 0;  // The hardware threads of a compute unit, each of which runs one sub-group.
};

class Device final : public runtime::Device {
 public:
  Device(runtime::DeviceInfo info, Facts facts, Driver& driver, ze_device_handle_t handle)
      : runtime::Device(std::move(info)), facts_(facts), driver_(driver), handle_(handle) {}

  ze_device_handle_t handle() const { return handle_; }
  const Facts& facts() const { return facts_; }
  Driver& driver() const { return driver_; }
  ze_command_queue_desc_t queue_desc(bool urgent = false) const {
    return {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
            .ordinal = facts_.queue_group,
            .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
            .priority = urgent ? ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH : ZE_COMMAND_QUEUE_PRIORITY_NORMAL};
  }
  // Whether its commands can name the peer's memory.
  bool reaches(const Device& peer) const;
  bool moves_shared_memory_by_command() const { return !facts_.integrated && !facts_.concurrent_shared; }

  std::shared_ptr<runtime::Runtime> open(void* native) override;
  void require_peer(const runtime::Device& other) const override;
  runtime::Link link_to(const runtime::Device& other) const override;
  uint64_t free_memory_bytes() const override;
  uint32_t highest_queue_priority() const override { return 1; }
  uint64_t native() const override { return reinterpret_cast<uintptr_t>(handle_); }

  // Level Zero's core API does not count free memory, so libcp counts what it took.
  std::atomic<uint64_t> allocated_bytes = 0;

 private:
  Facts facts_;
  Driver& driver_;
  ze_device_handle_t handle_;
};

}  // namespace cp::level_zero
