// Advice on managed memory. The driver keeps it for each device, and for an allocation as a whole.
#include "level_zero/runtime.hpp"

namespace cp::level_zero {
namespace {

// Older headers lack these. Each of Intel's drivers that reports version 1.5 of the API knows them.
constexpr auto set_host_preferred = static_cast<ze_memory_advice_t>(8);
constexpr auto clear_host_preferred = static_cast<ze_memory_advice_t>(9);
constexpr auto version_with_host_preference = static_cast<ze_api_version_t>(ZE_MAKE_VERSION(1, 5));

// Shared memory that names no device stays in the host's memory.
bool migrates(ze_context_handle_t context, const void* pointer) {
  ze_memory_allocation_properties_t properties{ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  ze_device_handle_t owner = nullptr;
  check(ze.MemGetAllocProperties(context, pointer, &properties, &owner), "asking about an address");
  return owner != nullptr;
}

}  // namespace

void Runtime::advise(const void* pointer, size_t size, cp_advice_t advice, const runtime::Device* location,
                     const runtime::Context& context) {
  // Every launch maps all shared memory, and the host can always reach it. zeContextMakeMemoryResident would
  // add nothing, and Intel's driver goes on using such an allocation after it is freed.
  if (advice == CP_ADVICE_ACCESSED_BY) return;
  if (is_pinned_managed(pointer)) return;
  const bool prefers = advice == CP_ADVICE_PREFERRED_LOCATION;
  const bool can_prefer_host = device_.driver().version >= version_with_host_preference;
  if (prefers && !location && !can_prefer_host && !device_.facts().integrated &&
      migrates(context_, pointer)) {
    fail(CP_RESULT_ERROR_UNSUPPORTED, "the driver of ", device_.label(),
         " cannot prefer the host as a location; that takes one with version 1.5 of Level Zero");
  }
  for (uint32_t index = 0; index < context.size(); ++index) {
    const auto& device = static_cast<const Device&>(context.device(index));
    const auto give = [&](ze_memory_advice_t what) {
      run(device, "advising on managed memory", [&](ze_command_list_handle_t list) {
        return ze.CommandListAppendMemAdvise(list, device.handle(), pointer, size, what);
      });
    };
    // Each advice replaces the last. Memory that is both read-mostly and preferred on a device is no longer
    // migrated by Intel's driver, so the host would read old values and its writes would be lost.
    give(ZE_MEMORY_ADVICE_CLEAR_READ_MOSTLY);
    give(ZE_MEMORY_ADVICE_CLEAR_PREFERRED_LOCATION);
    if (can_prefer_host) give(prefers && !location ? set_host_preferred : clear_host_preferred);
    if (prefers && location == &device) give(ZE_MEMORY_ADVICE_SET_PREFERRED_LOCATION);
    if (advice == CP_ADVICE_READ_MOSTLY) give(ZE_MEMORY_ADVICE_SET_READ_MOSTLY);
  }
}

}  // namespace cp::level_zero
