/* An adapter whose one function does nothing, for counting the loader's instructions. */
#include <cp/adapter.h>

static cp_handle_base_t object;
static cp_device_handle_t device = (cp_device_handle_t)&object;

static cp_result_t list_devices(bool named, uint32_t* count, const cp_device_handle_t** devices) {
  (void)named;
  *count = 1;
  *devices = &device;
  return CP_RESULT_SUCCESS;
}

static cp_result_t queue_wait(cp_queue_handle_t queue) {
  (void)queue;
  return CP_RESULT_SUCCESS;
}

cp_result_t cpAdapterInit(const cp_loader_interface_t* loader, const cp_adapter_interface_t** adapter) {
  static const cp_dispatch_t table = {.QueueWait = queue_wait};
  static const cp_adapter_interface_t interface = {.version = CP_INTERFACE_VERSION_CURRENT,
                                                   .flags = CP_ADAPTER_CHECKS_REQUESTS,
                                                   .table_size = sizeof table,
                                                   .table = &table,
                                                   .list_devices = list_devices};
  object.dispatch = loader->dispatch;
  *adapter = &interface;
  return CP_RESULT_SUCCESS;
}
