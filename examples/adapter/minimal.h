/* The smallest adapter that passes cp-conformance: one device, whose commands run on the calling thread.
 *
 * It declares CP_FEATURE_EXECUTION alone. The loader refuses all other requests on its behalf, and checks
 * each call for NULL, unknown values and other adapters' handles before it gets here. */
#ifndef MINIMAL_H
#define MINIMAL_H

#include <cp/adapter.h>

/* The start of every counted handle. */
typedef struct object {
  cp_handle_base_t base; /* Must be first: the loader dispatches through it. */
  size_t references;
  struct object* owner; /* Kept alive by this object; NULL for a context. */
  void (*finish)(struct object*);
} object;

/* cp.h leaves these structs for the adapter to define. */
struct cp_context_s {
  object self;
  struct allocation* allocations;
};
struct cp_queue_s {
  object self;
};

enum { MAX_BLOCK_THREADS = 1024, MAX_GRID = 1 << 20 };

extern const cp_loader_interface_t* loader;
extern const cp_device_handle_t all_devices[1];

/* Leaves a message for cpGetLastError, and returns `result`. */
cp_result_t fail(cp_result_t result, const char* function, const char* format, ...);

/* A zeroed object with one reference, or NULL. `finish` may be NULL. */
void* create(size_t size, object* owner, void (*finish)(object*));
cp_result_t created(const void* handle, const char* function); /* OUT_OF_MEMORY if that gave NULL. */
cp_result_t retain(object* self);
cp_result_t release(object* self);

/* Any thread may make any call. One lock guards all state, and keeps each queue's commands in order. */
void lock(void);
void unlock(void);

/* For a descriptor's device, where NULL means the context's first. */
cp_result_t check_device(const char* function, cp_device_handle_t device);

uint64_t memory_bytes(void);
uint64_t free_memory_bytes(void);
void free_allocations(object* context);

/* Each file fills its own slots. */
void add_memory_functions(cp_dispatch_t* table);
void add_program_functions(cp_dispatch_t* table);

#endif
