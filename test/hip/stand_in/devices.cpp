// HIP's calls about devices.
#include <map>
#include <utility>

#include "stand_in/kernels.hpp"
#include "state.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

const char* const stand_in::api_name = "HIP";

namespace cp::hip {
namespace {

using stand_in::most_threads;

thread_local int current = 0;
thread_local Result last_error = success;

std::atomic<size_t>& limit_named(int limit) {
  static std::atomic<size_t> stack_bytes = 1024;
  static std::atomic<size_t> heap_bytes = 8 << 20;
  rule(limit == stack_limit || limit == heap_limit, invalid_value, "HIP has no such limit");
  return limit == stack_limit ? stack_bytes : heap_bytes;
}

}  // namespace

Result result_of(const std::function<void()>& body) {
  const Result result = stand_in::result_of(body);
  if (result != success && result != not_ready) last_error = result;
  return result;
}

Result hipPeekAtLastError() { return last_error; }
Result hipGetLastError() { return std::exchange(last_error, success); }

std::string target_of(int device) {
  const std::string list = environment("HIP_STAND_IN_TARGETS");
  return list.empty() ? "gfx942" : std::string(split(list, ',').at(device));
}

int current_device() { return current; }

void require_device(int device) {
  rule(device >= 0 && device < device_count, invalid_device, "no such device");
}

extern "C" [[gnu::visibility("default")]] const char* hipGetErrorName(Result result) {
  // The errors come first among the constants, and the first of equal keys stays.
#define CP_NAME(name, theirs, value) {(value), #theirs},
  static const auto& names = *new std::map<int, const char*>{CP_HIP_CONSTANTS(CP_NAME)};
  return names.contains(result) ? names.at(result) : "hipErrorUnknown";
}

extern "C" [[gnu::visibility("default")]] const char* hipGetErrorString(Result /*result*/) {
  return "the stand-in refused";
}

Result hipInit(unsigned flags) { return flags == 0 ? success : invalid_value; }

Result hipRuntimeGetVersion(int* version) {
  *version = 60'300'000;
  return success;
}

Result hipGetDeviceCount(int* count) {
  *count = device_count;
  return success;
}

Result hipGetDevicePropertiesR0600(Properties* properties, int device) {
  return result_of([&] {
    require_device(device);
    *properties = {.name = "HIP stand-in"};
    cat(target_of(device), ":sramecc+:xnack-")
        .copy(properties->architecture, sizeof properties->architecture - 1);
  });
}

Result hipDeviceGetAttribute(int* value, int attribute, int device) {
  const std::map<int, int> values{{concurrent_managed_access, 1},
                                  {cooperative_launch, 1},
                                  {l2_bytes, 4 << 20},
                                  {managed_memory, 1},
                                  {max_block_x, most_threads},
                                  {max_block_y, most_threads},
                                  {max_block_z, most_threads},
                                  {max_grid_x, INT32_MAX},
                                  {max_grid_y, UINT16_MAX},
                                  {max_grid_z, UINT16_MAX},
                                  {max_block_threads, most_threads},
                                  {compute_units, stand_in::unit_count},
                                  {pageable_access, 0},
                                  {max_shared_bytes, most_shared_bytes},
                                  {warp_size, 64},
                                  {error_correction, 1},
                                  {clock_khz, 2'100'000},
                                  {integrated, 0},
                                  {unit_threads, 2048},
                                  {memory_bus_bits, 8192},
                                  {memory_clock_khz, 1'300'000},
                                  {pci_bus, device + 1},
                                  {pci_slot, 0},
                                  {pci_domain, 0},
                                  {block_registers, 65536},
                                  {fine_grained_memory, 1}};
  return result_of([&] {
    require_device(device);
    rule(values.contains(attribute), invalid_value, "no such attribute");
    *value = values.at(attribute);
  });
}

Result hipDeviceGetLimit(size_t* value, int limit) {
  return result_of([&] { *value = limit_named(limit); });
}

Result hipDeviceSetLimit(int limit, size_t value) {
  return result_of([&] { limit_named(limit) = value; });
}

Result hipDeviceTotalMem(size_t* bytes, int device) {
  *bytes = stand_in::device_bytes;
  return result_of([&] { require_device(device); });
}

Result hipGetDevice(int* device) {
  *device = current;
  return success;
}

Result hipSetDevice(int device) {
  return result_of([&] {
    require_device(device);
    current = device;
  });
}

Result hipDevicePrimaryCtxRetain(void** context, int device) {
  static char contexts[device_count];
  return result_of([&] {
    require_device(device);
    *context = &contexts[device];
  });
}

}  // namespace cp::hip
