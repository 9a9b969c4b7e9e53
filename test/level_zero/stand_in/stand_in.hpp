// A Level Zero driver for tests, which the real loader loads. It poses as two Ponte Vecchio GPUs, and runs
// the SPIR-V inside their binaries on PoCL. It ends the process when its caller breaks a rule of the API.
//
//   STAND_IN_NO_PEERS=1             the devices cannot reach each other's memory
//   STAND_IN_CLOSES_DESCRIPTORS=1   it closes those of shared memory itself, as Intel's later drivers do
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
