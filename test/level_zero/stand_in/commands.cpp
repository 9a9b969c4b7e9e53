// What can be appended to a command list.
#include <bit>
#include <cstring>

#include "lists.hpp"

namespace stand_in {
namespace {

std::atomic<size_t> filled_bytes = 0;

ze_result_t copy_region(ze_command_list_handle_t handle, void* to, const ze_copy_region_t* to_region,
                        uint32_t to_pitch, uint32_t, const void* from, const ze_copy_region_t* from_region,
                        uint32_t from_pitch, uint32_t, ze_event_handle_t signal, uint32_t waits,
                        ze_event_handle_t*) {
  List& list = object<List>(handle);
  const ze_copy_region_t region = *to_region;
  require(std::memcmp(&region, from_region, sizeof region) == 0 && !region.originX && !region.originY &&
              region.depth <= 1,
          "the stand-in copies only equal, flat regions at the origin");
  require_reach(list.device, to, size_t{region.height - 1} * to_pitch + region.width);
  require_reach(list.device, from, size_t{region.height - 1} * from_pitch + region.width);
  const auto copy = [=] {
    for (size_t y = 0; y < region.height; ++y)
      std::memcpy(static_cast<char*>(to) + y * to_pitch, static_cast<const char*>(from) + y * from_pitch,
                  region.width);
  };
  return list.append(copy, signal, waits);
}

ze_result_t fill(ze_command_list_handle_t handle, void* to, const void* pattern, size_t pattern_size,
                 size_t size, ze_event_handle_t signal, uint32_t waits, ze_event_handle_t*) {
  if (!std::has_single_bit(pattern_size) || pattern_size > 128) return ZE_RESULT_ERROR_INVALID_SIZE;
  List& list = object<List>(handle);
  require_reach(list.device, to, size);
  // Intel's driver counts the words of a fill in 32 bits.
  if (pattern_size > 1) size %= size_t{16} << 30;
  filled_bytes += size;
  const auto fill = [=, bytes = std::string(static_cast<const char*>(pattern), pattern_size)] {
    std::memcpy(to, bytes.data(), bytes.size());
    for (size_t done = bytes.size(); done < size; done *= 2)
      std::memcpy(static_cast<char*>(to) + done, to, std::min(done, size - done));
  };
  return list.append(fill, signal, waits);
}

template <bool cooperative>
ze_result_t launch(ze_command_list_handle_t handle, ze_kernel_handle_t kernel, const ze_group_count_t* grid,
                   ze_event_handle_t signal, uint32_t waits, ze_event_handle_t*) {
  count_kernel_launch();
  List& list = object<List>(handle);
  return list.append(launch_of(kernel, list.device, *grid), signal, waits, cooperative);
}

}  // namespace
}  // namespace stand_in

using namespace stand_in;

// Of all the fills that were appended, whether or not they ran.
extern "C" [[gnu::visibility("default")]] size_t stand_in_filled_bytes() { return filled_bytes; }

ze_result_t zeGetCommandListProcAddrTable(ze_api_version_t, ze_command_list_dditable_t* table) {
  table->pfnCreateImmediate = [](ze_context_handle_t, ze_device_handle_t device,
                                 const ze_command_queue_desc_t* desc, ze_command_list_handle_t* list) {
    require_compute(desc->ordinal, desc->index);
    return hand_out(list, new List(object<Device>(device), true));
  };
  table->pfnCreate = [](ze_context_handle_t, ze_device_handle_t device, const ze_command_list_desc_t* desc,
                        ze_command_list_handle_t* list) {
    require_compute(desc->commandQueueGroupOrdinal, 0);
    return hand_out(list, new List(object<Device>(device), false));
  };
  table->pfnClose = [](ze_command_list_handle_t list) { return object<List>(list).close(); };
  table->pfnDestroy = destroy<List>;
  table->pfnAppendBarrier = [](ze_command_list_handle_t list, ze_event_handle_t signal, uint32_t waits,
                               ze_event_handle_t*) {
    require(waits == 0, "the stand-in's barriers wait for no events");
    if (!signal) return object<List>(list).barrier({});
    return object<List>(list).barrier({[=] { object<Event>(signal).signal(true); }, &object<Event>(signal)});
  };
  table->pfnAppendWaitOnEvents = [](ze_command_list_handle_t list, uint32_t count,
                                    ze_event_handle_t* events) {
    for (uint32_t i = 0; i < count; ++i) {
      Event& event = object<Event>(events[i]);
      object<List>(list).barrier({[&event] { event.wait(true); }, &event});
    }
    return success;
  };
  table->pfnAppendMemoryCopy = [](ze_command_list_handle_t handle, void* to, const void* from, size_t size,
                                  ze_event_handle_t signal, uint32_t waits, ze_event_handle_t*) {
    List& list = object<List>(handle);
    require_reach(list.device, to, size);
    require_reach(list.device, from, size);
    return list.append([=] { std::memcpy(to, from, size); }, signal, waits);
  };
  table->pfnAppendMemoryCopyRegion = copy_region;
  table->pfnAppendMemoryFill = fill;
  table->pfnAppendMemoryPrefetch = [](ze_command_list_handle_t list, const void* pointer, size_t size) {
    return require_reach(object<List>(list).device, pointer, size), success;
  };
  table->pfnAppendMemAdvise = [](ze_command_list_handle_t, ze_device_handle_t device, const void* pointer,
                                 size_t size, ze_memory_advice_t advice) {
    require_reach(object<Device>(device), pointer, size);
    return advise(object<Device>(device), pointer, advice);
  };
  table->pfnAppendLaunchKernel = launch<false>;
  table->pfnAppendLaunchCooperativeKernel = launch<true>;
  return success;
}
