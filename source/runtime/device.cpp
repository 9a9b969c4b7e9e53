// What every Device shares, and the API's queries of a device.
#include "runtime/device.hpp"

#include "generated/runtime_api.hpp"
#include "runtime/memory/peers.hpp"
#include "support/api/names.hpp"

namespace cp::runtime {

void not_implemented(const char* what) { fail(CP_RESULT_ERROR_UNSUPPORTED, "this backend has no ", what); }

std::string Device::label() const {
  if (offline()) return info_.name;
  return cat(info_.adapter, ':', info_.index,
             info_.target == info_.adapter ? "" : cat(" (", info_.target, ')'));
}

std::string Device::in_hexadecimal(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : bytes) text += {digits[byte / 16], digits[byte % 16]};
  return text;
}

const std::string& Device::software() {
  described_.run([&] {
    software_ =
        cat(info_.driver_line, info_.driver_line.empty() ? "" : "\n", join(toolchain().compilers(), "\n"));
  });
  return software_;
}

std::shared_ptr<Runtime> Device::open(void* /*native*/) { return nullptr; }
uint64_t Device::free_memory_bytes() const { not_implemented("count of free memory"); }
uint64_t Device::native() const { not_implemented("native devices"); }

namespace {

uint64_t property_of(const Device& device, cp_device_property_t property) {
  const Limits& limits = device.info().limits;
  const Hardware& hardware = device.info().hardware;
  if (property > CP_DEVICE_PROPERTY_FORMATS) device.require(bit(CP_FEATURE_EXECUTION));
  switch (property) {
      // clang-format off
    case CP_DEVICE_PROPERTY_TYPE: return device.info().type;
    case CP_DEVICE_PROPERTY_OFFLINE: return device.offline();
    case CP_DEVICE_PROPERTY_FORMATS: return device.formats();
    case CP_DEVICE_PROPERTY_INDEX: return device.info().index;
    case CP_DEVICE_PROPERTY_MEMORY_BYTES: return limits.memory_bytes;
    case CP_DEVICE_PROPERTY_FREE_MEMORY_BYTES: return device.free_memory_bytes();
    case CP_DEVICE_PROPERTY_COMPUTE_UNITS: return limits.compute_units;
    case CP_DEVICE_PROPERTY_SHARED_CACHE_BYTES: return limits.shared_cache_bytes;
    case CP_DEVICE_PROPERTY_WARP_SIZE: return limits.warp_size;
    case CP_DEVICE_PROPERTY_MAX_BLOCK_THREADS: return limits.block_threads;
    case CP_DEVICE_PROPERTY_MAX_BLOCK_X: return limits.block[0];
    case CP_DEVICE_PROPERTY_MAX_BLOCK_Y: return limits.block[1];
    case CP_DEVICE_PROPERTY_MAX_BLOCK_Z: return limits.block[2];
    case CP_DEVICE_PROPERTY_MAX_GRID_X: return limits.grid[0];
    case CP_DEVICE_PROPERTY_MAX_GRID_Y: return limits.grid[1];
    case CP_DEVICE_PROPERTY_MAX_GRID_Z: return limits.grid[2];
    case CP_DEVICE_PROPERTY_MAX_SHARED_BYTES: return limits.shared_bytes;
    case CP_DEVICE_PROPERTY_MAX_L2_WINDOW_BYTES: return limits.l2_window_bytes;
    case CP_DEVICE_PROPERTY_MAX_KEPT_BYTES: return limits.kept_bytes;
    case CP_DEVICE_PROPERTY_MAX_QUEUE_PRIORITY: return device.highest_queue_priority();
    case CP_DEVICE_PROPERTY_UNIT_THREADS: return std::max(limits.unit_threads, limits.block_threads);
    case CP_DEVICE_PROPERTY_UNIT_BLOCKS: return device.info().type == CP_DEVICE_TYPE_CPU ? 1 : limits.unit_blocks;
    case CP_DEVICE_PROPERTY_UNIT_SHARED_BYTES: return std::max(limits.unit_shared_bytes, limits.shared_bytes);
    case CP_DEVICE_PROPERTY_UNIT_REGISTERS: return limits.unit_registers;
    case CP_DEVICE_PROPERTY_CLOCK_KHZ: return hardware.clock_khz;
    case CP_DEVICE_PROPERTY_MEMORY_CLOCK_KHZ: return hardware.memory_clock_khz;
    case CP_DEVICE_PROPERTY_MEMORY_BUS_BITS: return hardware.memory_bus_bits;
    case CP_DEVICE_PROPERTY_PCI_ADDRESS: return uint64_t{hardware.pci[0]} << 16 | hardware.pci[1] << 8 | hardware.pci[2];
    case CP_DEVICE_PROPERTY_INTEGRATED: return hardware.integrated || device.info().type == CP_DEVICE_TYPE_CPU;
    case CP_DEVICE_PROPERTY_ERROR_CORRECTION: return hardware.error_correction;
    default: not_implemented(enum_name("cp_device_property_t", property));
      // clang-format on
  }
}

}  // namespace

void api::device_get_property(Device& device, cp_device_property_t property, uint64_t& value) {
  value = property_of(device, property);
}

void api::device_get_string(Device& device, cp_device_string_t string, const char*& value) {
  const DeviceInfo& info = device.info();
  value = string == CP_DEVICE_STRING_SOFTWARE ? device.software().c_str()
          : string == CP_DEVICE_STRING_UUID
              ? device.uuid_text().c_str()
              : std::array{&info.name, &info.adapter, &info.target, &info.driver}.at(string)->c_str();
}

void api::device_has_feature(Device& device, cp_feature_t feature, bool& present) {
  present = device.has(feature);
}

void api::device_get_native(Device& device, uint64_t& native) { native = device.native(); }

void api::device_get_policies(Device& device, cp_policy_site_t site, cp_access_flags_t& loads,
                              cp_access_flags_t& stores) {
  if (site == CP_POLICY_SITE_ALLOCATION) {
    loads = stores = device.info().allocation_policies;
    return;
  }
  const policy::Policy offered = policies_of(device, false);
  loads = offered.load;
  stores = offered.store;
  if (site != CP_POLICY_SITE_OPERAND || offered == policy::Policy{}) return;
  const policy::Policy by_line = device.toolchain().supported_policies(device.info().target);
  loads |= by_line.load;
  stores |= by_line.store;
}

}  // namespace cp::runtime
