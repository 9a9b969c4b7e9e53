#include "events.hpp"

using namespace stand_in;

ze_result_t zeGetEventPoolProcAddrTable(ze_api_version_t, ze_event_pool_dditable_t* table) {
  table->pfnCreate = [](ze_context_handle_t, const ze_event_pool_desc_t* desc, uint32_t, ze_device_handle_t*,
                        ze_event_pool_handle_t* pool) {
    require(desc->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
            "the stand-in's events are all visible to the host");
    return hand_out(pool, new Pool{*desc});
  };
  table->pfnDestroy = [](ze_event_pool_handle_t pool) {
    require(object<Pool>(pool).events == 0, "a pool is destroyed before its events");
    return destroy<Pool>(pool);
  };
  return success;
}

ze_result_t zeGetEventProcAddrTable(ze_api_version_t, ze_event_dditable_t* table) {
  table->pfnCreate = [](ze_event_pool_handle_t pool, const ze_event_desc_t* desc, ze_event_handle_t* event) {
    require(desc->index < object<Pool>(pool).desc.count, "an event's index is outside its pool");
    return hand_out(event, new Event(object<Pool>(pool)));
  };
  table->pfnDestroy = destroy<Event>;
  table->pfnHostSignal = [](ze_event_handle_t event) { return object<Event>(event).signal(false), success; };
  table->pfnHostSynchronize = [](ze_event_handle_t event, uint64_t nanoseconds) {
    return object<Event>(event).wait_at_most(nanoseconds);
  };
  table->pfnHostReset = [](ze_event_handle_t event) { return object<Event>(event).reset(), success; };
  table->pfnQueryStatus = [](ze_event_handle_t event) { return object<Event>(event).status(); };
  table->pfnQueryKernelTimestamp = [](ze_event_handle_t event, ze_kernel_timestamp_result_t* stamp) {
    return object<Event>(event).timestamp(*stamp);
  };
  return success;
}
