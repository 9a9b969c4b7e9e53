// A Level Zero driver for tests, which the real loader loads. It poses as two Ponte Vecchio GPUs, and runs
// the SPIR-V inside their binaries on PoCL. It ends the process when its caller breaks a rule of the API.
//
//   STAND_IN_NO_PEERS=1             the devices cannot reach each other's memory
//   STAND_IN_CLOSES_DESCRIPTORS=1   it closes those of shared memory itself, as Intel's later drivers do
//   STAND_IN_ONE_ENGINE=1           a device's lists take turns in the order of their commands
//   STAND_IN_SHORT_COUNTER=1        timestamps wrap every 1.7 s, and not every 429 s
//   STAND_IN_API_1_5=1              it reports that version, and knows advice that prefers the host
//   STAND_IN_ONE_DEVICE=1           it has one device, whose shared memory migrates: see migration.cpp
//   STAND_IN_HOST_ATOMICS=1         kernels have atomics on pinned memory, as on Battlemage
//   STAND_IN_ARC=1                  a cooperative launch has one block, as on Arc A with a later driver
//   STAND_IN_TWO_DRIVERS=1          each device has a driver of its own
//   STAND_IN_NO_PEER_MAPPING=1      a peer's memory cannot be made resident, as in driver 22.43
#pragma once

#include <level_zero/ze_ddi.h>

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "driver_calls.hpp"

namespace stand_in {

inline constexpr ze_result_t success = ZE_RESULT_SUCCESS;
inline constexpr size_t memory_bytes = size_t{4} << 30;
inline constexpr size_t largest_allocation = 32 << 20;

struct Device {
  uint32_t index;
};
extern std::array<Device, 2> devices;
bool has_peers();
bool is_set(const char* variable);
inline uint32_t timestamp_bits() { return is_set("STAND_IN_SHORT_COUNTER") ? 24 : 32; }

template <class Object, class Handle>
Object& object(Handle handle) {
  return *reinterpret_cast<Object*>(handle);
}

template <class Handle, class Object>
ze_result_t hand_out(Handle* handle, Object* made) {
  *handle = reinterpret_cast<Handle>(made);
  return success;
}

template <class Object, class Handle>
ze_result_t destroy(Handle handle) {
  delete &object<Object>(handle);
  return success;
}

void require(bool kept, const char* rule);

// Fails the process unless the device may use this memory.
void require_reach(const Device& device, const void* pointer, size_t size);

ze_result_t make_resident(const Device& device, const void* pointer);

// Shared memory that has a copy on the host and one on the device.
void start_migrating(char* start, size_t size);
void stop_migrating(const void* start);
// For when the driver is given a kernel, a copy or a fill.
void migrate_to_device();
// The command, working on the device's copies.
std::function<void()> on_device_copies(std::function<void()> command);

// Notes the advice, and fails the process if it would make Intel's driver stop migrating the allocation.
ze_result_t advise(const Device& device, const void* pointer, ze_memory_advice_t advice);

// What a launch does, with the kernel's values as they are now.
std::function<void()> launch_of(ze_kernel_handle_t kernel, const Device& device, ze_group_count_t grid);

// For PoCL: gives Intel's builtins bodies, and adds `address_kernel`, which writes the variables' addresses.
inline constexpr const char* address_kernel = "stand_in_addresses";
struct Portable {
  struct Variable {
    std::string symbol;
    size_t size;
  };
  std::string module;
  std::vector<Variable> variables;
};
Portable make_portable(std::string_view module);

}  // namespace stand_in
