// A device. This class alone is an offline one; adapters derive those that run.
#pragma once

#include <array>
#include <memory>

#include "build/toolchain.hpp"
#include "runtime/object.hpp"
#include "support/once.hpp"
#include "support/version.hpp"

namespace cp::runtime {

class Runtime;

// What the runtime gives any device with a toolchain, offline ones too.
inline constexpr Features build_features =
    bit(CP_FEATURE_DEVICE_LISTS, CP_FEATURE_OPERAND_POLICIES, CP_FEATURE_VARIANTS, CP_FEATURE_LINKING,
        CP_FEATURE_REFLECTION, CP_FEATURE_TRANSFER_POLICIES);

// What the runtime gives any device that runs.
inline constexpr Features run_features =
    bit(CP_FEATURE_MEMORY_POOLS, CP_FEATURE_GRAPHS, CP_FEATURE_PEER_ACCESS);

struct Limits {
  uint32_t compute_units = 0;
  uint32_t warp_size = 1;
  uint32_t block_threads = 0;
  std::array<uint32_t, 3> block{};
  std::array<uint32_t, 3> grid{};
  uint32_t shared_bytes = 0;
  uint64_t memory_bytes = 0;
  uint64_t shared_cache_bytes = 0;
  uint64_t l2_window_bytes = 0;
  uint64_t kept_bytes = 0;
  uint32_t unit_threads = 0;  // 0 means those of one block, and so for the unit's shared memory.
  uint32_t unit_blocks = 0;
  uint32_t unit_shared_bytes = 0;
  uint32_t unit_registers = 0;
};

// What a device tells of itself that limits nothing. 0 means unknown.
struct Hardware {
  uint32_t clock_khz = 0;
  uint32_t memory_clock_khz = 0;
  uint32_t memory_bus_bits = 0;
  std::array<uint32_t, 3> pci{};  // The domain, the bus and the slot.
  bool integrated = false;
  bool error_correction = false;
};

struct DeviceInfo {
  std::string adapter;
  std::string target;
  cp_device_type_t type = CP_DEVICE_TYPE_GPU;
  const build::Toolchain* toolchain = nullptr;
  Features features = build_features;
  std::string name;
  std::string driver;
  uint32_t index = 0;
  Limits limits;
  Hardware hardware;
  cp_access_flags_t allocation_policies = 0;  // Not zero if, and only if, it has that feature.
  // Those that hold on another device's memory, if the target has them. Eviction priorities and an L2 bypass
  // speak to a GPU's own shared cache, which does not hold that memory.
  cp_access_flags_t remote_policies =
      CP_ACCESS_CACHED | CP_ACCESS_BYPASS_L1 | CP_ACCESS_WRITE_THROUGH | CP_ACCESS_VOLATILE;
  std::string uuid;  // At most 16 bytes, the same in every process. Devices that share their memory share it.
  std::string driver_line;  // The driver, as describe_software() gives it.
};

// How a device reaches the memory of another.
struct Link {
  bool accessible = false;        // Its kernels can.
  bool free = false;              // They need no Runtime::reach, so access starts on.
  bool atomics = false;           // Their atomics are atomic for both.
  bool driver_stages = false;     // While access is off, Queue::copy still moves a single row.
  bool exported_atomics = false;  // Atomics hold on exportable memory, even if on no other.
  bool exported_access = false;   // Its kernels reach what the other exports, even if nothing else.
};

class Device : public Object {
 public:
  using Handle = cp_device_handle_t;

  explicit Device(DeviceInfo info)
      : Object(info.features | (info.features & bit(CP_FEATURE_EXECUTION) ? run_features : 0)),
        info_(std::move(info)),
        uuid_text_(in_hexadecimal(info_.uuid)) {}

  const DeviceInfo& info() const { return info_; }
  const build::Toolchain& toolchain() const { return *info_.toolchain; }
  bool offline() const { return !has(CP_FEATURE_EXECUTION); }
  uint64_t formats() const { return toolchain().formats() | bit(CP_FORMAT_BUNDLE); }
  std::string label() const override;
  // CP_DEVICE_STRING_SOFTWARE. The first call asks the compilers for their versions.
  const std::string& software();
  const std::string& uuid_text() const { return uuid_text_; }

  // What a context runs on, over the driver's own context if `native` is not null. Null if offline.
  virtual std::shared_ptr<Runtime> open(void* native);
  // Fails if the two cannot be in one context.
  virtual void require_peer(const Device& /*other*/) const {}
  virtual Link link_to(const Device& /*other*/) const { return {}; }
  virtual uint64_t free_memory_bytes() const;
  virtual uint32_t highest_queue_priority() const { return 0; }
  virtual uint64_t native() const;

 private:
  static std::string in_hexadecimal(std::string_view bytes);

  DeviceInfo info_;
  std::string uuid_text_;
  Once described_;
  std::string software_;
};

// The default of a virtual function whose feature the adapter does not have.
[[noreturn]] void not_implemented(const char* what);

}  // namespace cp::runtime
