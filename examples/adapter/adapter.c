/* The entry point, the device, contexts, queues and events. */
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "minimal.h"

struct cp_device_s {
  cp_handle_base_t base;
};
struct cp_event_s {
  object self;
};

const cp_loader_interface_t* loader;
static struct cp_device_s the_device;
const cp_device_handle_t all_devices[] = {&the_device};
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void lock(void) { pthread_mutex_lock(&mutex); }
void unlock(void) { pthread_mutex_unlock(&mutex); }

cp_result_t fail(cp_result_t result, const char* function, const char* format, ...) {
  char message[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  return loader->set_error(result, function, message);
}

/* Counted objects */

void* create(size_t size, object* owner, void (*finish)(object*)) {
  object* self = calloc(1, size);
  if (!self) return NULL;
  *self = (object){{loader->dispatch}, 1, owner, finish};
  if (owner) retain(owner);
  return self;
}

cp_result_t retain(object* self) {
  lock();
  ++self->references;
  unlock();
  return CP_RESULT_SUCCESS;
}

cp_result_t release(object* self) {
  while (self) {
    lock();
    const size_t left = --self->references;
    unlock();
    if (left) break;
    object* const owner = self->owner;
    if (self->finish) self->finish(self);
    free(self);
    self = owner;
  }
  return CP_RESULT_SUCCESS;
}

cp_result_t created(const void* handle, const char* function) {
  return handle ? CP_RESULT_SUCCESS : fail(CP_RESULT_ERROR_OUT_OF_MEMORY, function, "out of host memory");
}

/* The device */

/* A real adapter starts its driver here. Unless `named`, it first looks whether its hardware is present. */
static cp_result_t list_devices(bool named, uint32_t* count, const cp_device_handle_t** devices) {
  (void)named;
  the_device.base.dispatch = loader->dispatch;
  *count = 1;
  *devices = all_devices;
  return CP_RESULT_SUCCESS;
}

static cp_result_t device_get_property(cp_device_handle_t device, cp_device_property_t property,
                                       uint64_t* value) {
  const uint64_t values[] = {
      [CP_DEVICE_PROPERTY_TYPE] = CP_DEVICE_TYPE_CPU,
      [CP_DEVICE_PROPERTY_FORMATS] = 1 << CP_FORMAT_BINARY,
      [CP_DEVICE_PROPERTY_MEMORY_BYTES] = memory_bytes(),
      [CP_DEVICE_PROPERTY_FREE_MEMORY_BYTES] = free_memory_bytes(),
      [CP_DEVICE_PROPERTY_COMPUTE_UNITS] = 1,
      [CP_DEVICE_PROPERTY_WARP_SIZE] = 1,
      [CP_DEVICE_PROPERTY_MAX_BLOCK_THREADS] = MAX_BLOCK_THREADS,
      [CP_DEVICE_PROPERTY_MAX_BLOCK_X] = MAX_BLOCK_THREADS,
      [CP_DEVICE_PROPERTY_MAX_BLOCK_Y] = MAX_BLOCK_THREADS,
      [CP_DEVICE_PROPERTY_MAX_BLOCK_Z] = MAX_BLOCK_THREADS,
      [CP_DEVICE_PROPERTY_MAX_GRID_X] = MAX_GRID,
      [CP_DEVICE_PROPERTY_MAX_GRID_Y] = MAX_GRID,
      [CP_DEVICE_PROPERTY_MAX_GRID_Z] = MAX_GRID,
      [CP_DEVICE_PROPERTY_MAX_SHARED_BYTES] = 0,
      [CP_DEVICE_PROPERTY_MAX_L2_WINDOW_BYTES] = 0,
  };
  (void)device;
  /* A newer loader lets through values that this header does not have. */
  if ((size_t)property >= sizeof values / sizeof *values) {
    return fail(CP_RESULT_ERROR_UNSUPPORTED, "cpDeviceGetProperty", "minimal:0 lacks property %d", property);
  }
  *value = values[property];
  return CP_RESULT_SUCCESS;
}

static cp_result_t device_get_string(cp_device_handle_t device, cp_device_string_t string,
                                     const char** value) {
  static const char* const values[] = {
      [CP_DEVICE_STRING_NAME] = "The calling thread",
      [CP_DEVICE_STRING_ADAPTER] = "minimal",
      [CP_DEVICE_STRING_TARGET] = "builtin",
      [CP_DEVICE_STRING_DRIVER] = "",
  };
  (void)device;
  if ((size_t)string >= sizeof values / sizeof *values) {
    return fail(CP_RESULT_ERROR_UNSUPPORTED, "cpDeviceGetString", "minimal:0 lacks string %d", string);
  }
  *value = values[string];
  return CP_RESULT_SUCCESS;
}

/* The loader asks only about declared features, which some of an adapter's devices may lack. */
static cp_result_t device_has_feature(cp_device_handle_t device, cp_feature_t feature, bool* present) {
  (void)device;
  *present = feature == CP_FEATURE_EXECUTION;
  return CP_RESULT_SUCCESS;
}

cp_result_t check_device(const char* function, cp_device_handle_t device) {
  if (!device || device == &the_device) return CP_RESULT_SUCCESS;
  return fail(CP_RESULT_ERROR_INVALID_ARGUMENT, function, "the device is not in the context");
}

/* Contexts. The loader has checked that the devices are ours and distinct, so there is one. */

static cp_result_t context_create(uint32_t count, const cp_device_handle_t* devices,
                                  cp_context_handle_t* context) {
  (void)count, (void)devices;
  *context = create(sizeof **context, NULL, free_allocations);
  return created(*context, "cpContextCreate");
}

static cp_result_t context_retain(cp_context_handle_t context) { return retain(&context->self); }
static cp_result_t context_release(cp_context_handle_t context) { return release(&context->self); }

static cp_result_t context_list_devices(cp_context_handle_t context, uint32_t* count,
                                        const cp_device_handle_t** devices) {
  (void)context;
  *count = 1;
  *devices = all_devices;
  return CP_RESULT_SUCCESS;
}

/* Queues and events. A command ends before its call returns, so there is never anything to wait for. */

static cp_result_t queue_create(cp_context_handle_t context, const cp_queue_desc_t* desc,
                                cp_queue_handle_t* queue) {
  const cp_result_t result = check_device("cpQueueCreate", desc ? desc->device : NULL);
  if (result != CP_RESULT_SUCCESS) return result;
  *queue = create(sizeof **queue, &context->self, NULL);
  return created(*queue, "cpQueueCreate");
}

static cp_result_t queue_retain(cp_queue_handle_t queue) { return retain(&queue->self); }
static cp_result_t queue_release(cp_queue_handle_t queue) { return release(&queue->self); }

static cp_result_t queue_wait(cp_queue_handle_t queue) {
  (void)queue;
  return CP_RESULT_SUCCESS;
}

static cp_result_t queue_is_done(cp_queue_handle_t queue, bool* done) {
  *done = true;
  return queue_wait(queue);
}

static cp_result_t enqueue_record_event(cp_queue_handle_t queue, cp_event_flags_t flags,
                                        cp_event_handle_t* event) {
  (void)flags; /* Each flag needs a feature that this adapter does not declare. */
  *event = create(sizeof **event, queue->self.owner, NULL);
  return created(*event, "cpEnqueueRecordEvent");
}

static cp_result_t enqueue_wait_event(cp_queue_handle_t queue, cp_event_handle_t event) {
  if (event->self.owner == queue->self.owner) return CP_RESULT_SUCCESS;
  return fail(CP_RESULT_ERROR_INVALID_HANDLE, "cpEnqueueWaitEvent", "the event is of another context");
}

static cp_result_t event_retain(cp_event_handle_t event) { return retain(&event->self); }
static cp_result_t event_release(cp_event_handle_t event) { return release(&event->self); }

static cp_result_t event_wait(cp_event_handle_t event) {
  (void)event;
  return CP_RESULT_SUCCESS;
}

static cp_result_t event_is_done(cp_event_handle_t event, bool* done) {
  *done = true;
  return event_wait(event);
}

/* The entry point */

cp_result_t cpAdapterInit(const cp_loader_interface_t* given, const cp_adapter_interface_t** adapter) {
  /* A slot left NULL returns UNSUPPORTED. */
  static cp_dispatch_t table = {
      .DeviceGetProperty = device_get_property,
      .DeviceGetString = device_get_string,
      .DeviceHasFeature = device_has_feature,
      .ContextCreate = context_create,
      .ContextRetain = context_retain,
      .ContextRelease = context_release,
      .ContextListDevices = context_list_devices,
      .QueueCreate = queue_create,
      .QueueRetain = queue_retain,
      .QueueRelease = queue_release,
      .QueueWait = queue_wait,
      .QueueIsDone = queue_is_done,
      .EnqueueRecordEvent = enqueue_record_event,
      .EnqueueWaitEvent = enqueue_wait_event,
      .EventRetain = event_retain,
      .EventRelease = event_release,
      .EventWait = event_wait,
      .EventIsDone = event_is_done,
  };
  static const cp_feature_t features[] = {CP_FEATURE_EXECUTION};
  static const cp_adapter_interface_t interface = {
      .version =
          1, /* Every loader knows it. An adapter that needs more answers with at most given->version. */
      .feature_count = sizeof features / sizeof *features,
      .features = features,
      .table_size = sizeof table,
      .table = &table,
      .list_devices = list_devices,
  };
  loader = given;
  add_memory_functions(&table);
  add_program_functions(&table);
  *adapter = &interface;
  return CP_RESULT_SUCCESS;
}
