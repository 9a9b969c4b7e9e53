// The driver and its devices.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "stand_in.hpp"

namespace stand_in {
namespace {

template <class Item>
ze_result_t list(uint32_t* count, Item* items, std::initializer_list<Item> all) {
  if (*count == 0 || *count > all.size()) *count = all.size();
  if (items) std::copy_n(all.begin(), *count, items);
  return success;
}

ze_device_handle_t device_handle(size_t index) {
  return reinterpret_cast<ze_device_handle_t>(&devices[index]);
}

ze_driver_handle_t driver_handle(size_t index) {
  static std::array<char, 2> drivers;
  return reinterpret_cast<ze_driver_handle_t>(&drivers[index]);
}

}  // namespace

std::array<Device, 2> devices{{{0}, {1}}};

void require(bool kept, const char* rule) {
  if (kept) return;
  std::fprintf(stderr, "Level Zero stand-in: %s\n", rule);
  std::abort();
}

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

bool has_peers() { return !is_set("STAND_IN_NO_PEERS"); }

}  // namespace stand_in

using namespace stand_in;

ze_result_t zeGetGlobalProcAddrTable(ze_api_version_t, ze_global_dditable_t* table) {
  table->pfnInit = [](ze_init_flags_t) { return success; };
  return success;
}

ze_result_t zeGetDriverProcAddrTable(ze_api_version_t, ze_driver_dditable_t* table) {
  table->pfnGet = [](uint32_t* count, ze_driver_handle_t* drivers) {
    if (is_set("STAND_IN_TWO_DRIVERS")) return list(count, drivers, {driver_handle(0), driver_handle(1)});
    return list(count, drivers, {driver_handle(0)});
  };
  table->pfnGetApiVersion = [](ze_driver_handle_t, ze_api_version_t* version) {
    const uint32_t minor = is_set("STAND_IN_ARC") ? 6 : is_set("STAND_IN_API_1_5") ? 5 : 3;
    *version = static_cast<ze_api_version_t>(ZE_MAKE_VERSION(1, minor));
    return success;
  };
  table->pfnGetProperties = [](ze_driver_handle_t, ze_driver_properties_t* properties) {
    properties->driverVersion = 1;
    return success;
  };
  table->pfnGetExtensionProperties = [](ze_driver_handle_t, uint32_t* count,
                                        ze_driver_extension_properties_t* items) {
    return list(count, items, {{ZE_GLOBAL_OFFSET_EXP_NAME, 1}, {ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME, 1}});
  };
  return success;
}

ze_result_t zeGetDeviceProcAddrTable(ze_api_version_t, ze_device_dditable_t* table) {
  table->pfnGet = [](ze_driver_handle_t driver, uint32_t* count, ze_device_handle_t* items) {
    if (is_set("STAND_IN_ONE_DEVICE") || is_set("STAND_IN_TWO_DRIVERS"))
      return list(count, items, {device_handle(driver == driver_handle(0) ? 0 : 1)});
    return list(count, items, {device_handle(0), device_handle(1)});
  };
  table->pfnGetProperties = [](ze_device_handle_t device, ze_device_properties_t* properties) {
    *properties = {
        .stype = properties->stype,
        .type = ZE_DEVICE_TYPE_GPU,
        .vendorId = 0x8086,
        .deviceId = 0x0bd5,
        .maxMemAllocSize = largest_allocation,
        .numThreadsPerEU = 8,
        .physicalEUSimdWidth = is_set("STAND_IN_ARC") ? 8U : 16U,
        .numEUsPerSubslice = 16,
        .numSubslicesPerSlice = 1,
        .numSlices = 1,
        .timerResolution = properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 ? 10000000U : 100U,
        .kernelTimestampValidBits = timestamp_bits()};
    properties->uuid.id[0] = 1 + object<Device>(device).index;
    std::strcpy(properties->name, "Level Zero stand-in on PoCL");
    return success;
  };
  table->pfnGetComputeProperties = [](ze_device_handle_t, ze_device_compute_properties_t* properties) {
    *properties = {properties->stype, nullptr,    1024,       1024,      1024, 1024,
                   UINT32_MAX,        UINT32_MAX, UINT32_MAX, 128 << 10, 2,    {16, 32}};
    return success;
  };
  table->pfnGetModuleProperties = [](ze_device_handle_t, ze_device_module_properties_t* properties) {
    properties->printfBufferSize = 4 << 20;
    return ZE_RESULT_SUCCESS;
  };
  table->pfnGetMemoryProperties = [](ze_device_handle_t, uint32_t* count,
                                     ze_device_memory_properties_t* items) {
    return list(count, items, {{.totalSize = memory_bytes}});
  };
  table->pfnGetCacheProperties = [](ze_device_handle_t, uint32_t* count,
                                    ze_device_cache_properties_t* items) {
    return list(count, items, {{.cacheSize = 1 << 20}});
  };
  table->pfnGetMemoryAccessProperties = [](ze_device_handle_t,
                                           ze_device_memory_access_properties_t* properties) {
    const ze_memory_access_cap_flags_t all = ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
    const ze_memory_access_cap_flags_t host =
        is_set("STAND_IN_HOST_ATOMICS") ? all : all & ~ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
    *properties = {properties->stype, nullptr, host, all, all, all, all};
    return success;
  };
  // The group that runs kernels is not the first.
  table->pfnGetCommandQueueGroupProperties = [](ze_device_handle_t, uint32_t* count,
                                                ze_command_queue_group_properties_t* items) {
    const ze_command_queue_group_property_flags_t copy = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
    const auto compute = copy | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE |
                         ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS;
    return list(count, items, {{{}, nullptr, copy, 1, 1}, {{}, nullptr, compute, 128, 1}});
  };
  table->pfnGetExternalMemoryProperties = [](ze_device_handle_t,
                                             ze_device_external_memory_properties_t* properties) {
    properties->memoryAllocationImportTypes = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;
    properties->memoryAllocationExportTypes = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;
    return success;
  };
  // As in Intel's driver, this tells what the chips could do, even where nothing links them. Only one way has
  // atomics, so that tests meet both answers.
  table->pfnGetP2PProperties = [](ze_device_handle_t device, ze_device_handle_t peer,
                                  ze_device_p2p_properties_t* properties) {
    properties->flags = ZE_DEVICE_P2P_PROPERTY_FLAG_ACCESS;
    if (object<Device>(device).index < object<Device>(peer).index)
      properties->flags |= ZE_DEVICE_P2P_PROPERTY_FLAG_ATOMICS;
    return success;
  };
  table->pfnCanAccessPeer = [](ze_device_handle_t, ze_device_handle_t, ze_bool_t* reached) {
    *reached = has_peers();
    return success;
  };
  return success;
}

ze_result_t zeGetContextProcAddrTable(ze_api_version_t, ze_context_dditable_t* table) {
  table->pfnCreate = [](ze_driver_handle_t, const ze_context_desc_t*, ze_context_handle_t* context) {
    return hand_out(context, &devices);
  };
  table->pfnMakeMemoryResident = [](ze_context_handle_t, ze_device_handle_t device, void* pointer,
                                    size_t size) {
    require_reach(object<Device>(device), pointer, size);
    return make_resident(object<Device>(device), pointer);
  };
  return success;
}
