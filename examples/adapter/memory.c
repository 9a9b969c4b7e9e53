/* Memory, copy and fill. "Device" memory comes from the C heap. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "minimal.h"

typedef struct allocation {
  struct allocation* next;
  void* base;
  size_t size;
} allocation;

uint64_t memory_bytes(void) { return (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }
uint64_t free_memory_bytes(void) { return (uint64_t)sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE); }

/* The link to the allocation around `pointer`, or the list's final NULL. Needs the lock. */
static allocation** find(cp_context_handle_t context, const void* pointer) {
  allocation** link = &context->allocations;
  while (*link && (uintptr_t)pointer - (uintptr_t)(*link)->base >= (*link)->size) link = &(*link)->next;
  return link;
}

static void unlink_and_free(allocation** link) {
  allocation* const found = *link;
  *link = found->next;
  free(found->base);
  free(found);
}

void free_allocations(object* context) {
  allocation** const first = &((cp_context_handle_t)context)->allocations;
  while (*first) unlink_and_free(first);
}

static cp_result_t mem_alloc(cp_context_handle_t context, size_t size, const cp_memory_desc_t* desc,
                             void** pointer) {
  const cp_result_t result = check_device("cpMemAlloc", desc ? desc->device : NULL);
  if (result != CP_RESULT_SUCCESS) return result;
  if (desc && desc->kind != CP_MEMORY_KIND_DEVICE) {
    return fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "cpMemAlloc", "memory of kind %d cannot be allocated",
                desc->kind);
  }
  *pointer = NULL;
  if (size == 0) return CP_RESULT_SUCCESS;
  allocation* const added = malloc(sizeof *added);
  if (!added || size > memory_bytes() || posix_memalign(pointer, 256, size) != 0) {
    free(added);
    return fail(CP_RESULT_ERROR_OUT_OF_MEMORY, "cpMemAlloc", "minimal:0 has no room for %zu bytes", size);
  }
  lock();
  *added = (allocation){context->allocations, *pointer, size};
  context->allocations = added;
  unlock();
  return CP_RESULT_SUCCESS;
}

static cp_result_t mem_free(cp_context_handle_t context, void* pointer) {
  lock();
  allocation** const link = find(context, pointer);
  const bool known = *link && (*link)->base == pointer;
  if (known) unlink_and_free(link);
  unlock();
  if (known || !pointer) return CP_RESULT_SUCCESS;
  return fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "cpMemFree", "%p is no allocation of this context", pointer);
}

static cp_result_t mem_get_info(cp_context_handle_t context, const void* pointer, cp_memory_info_t* info) {
  lock();
  const allocation* const found = *find(context, pointer);
  *info = found ? (cp_memory_info_t){CP_MEMORY_KIND_DEVICE, all_devices[0], found->base, found->size}
                : (cp_memory_info_t){CP_MEMORY_KIND_PAGEABLE, NULL, NULL, 0};
  unlock();
  return CP_RESULT_SUCCESS;
}

/* A range that starts in one of the context's allocations must end in it. */
static cp_result_t check_range(const char* function, cp_queue_handle_t queue, const void* start,
                               size_t size) {
  cp_memory_info_t info;
  mem_get_info((cp_context_handle_t)queue->self.owner, start, &info);
  if (!info.base || size <= info.size - ((uintptr_t)start - (uintptr_t)info.base)) return CP_RESULT_SUCCESS;
  return fail(CP_RESULT_ERROR_OUT_OF_BOUNDS, function, "%zu bytes at %p leave an allocation of %zu bytes",
              size, start, info.size);
}

static cp_result_t enqueue_copy(cp_queue_handle_t queue, void* destination, const void* source, size_t size) {
  cp_result_t result = check_range("cpEnqueueCopy", queue, destination, size);
  if (result == CP_RESULT_SUCCESS) result = check_range("cpEnqueueCopy", queue, source, size);
  if (result != CP_RESULT_SUCCESS || size == 0) return result;
  const uintptr_t to = (uintptr_t)destination;
  const uintptr_t from = (uintptr_t)source;
  if (to - from < size || from - to < size) {
    return fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "cpEnqueueCopy", "source and destination overlap");
  }
  lock();
  memcpy(destination, source, size);
  unlock();
  return CP_RESULT_SUCCESS;
}

static cp_result_t enqueue_fill(cp_queue_handle_t queue, void* destination, const void* pattern,
                                size_t pattern_size, size_t size) {
  if (pattern_size == 0 || pattern_size > 256 || size % pattern_size != 0) {
    return fail(
        CP_RESULT_ERROR_INVALID_ARGUMENT, "cpEnqueueFill",
        "the pattern has %zu bytes; it must have 1 to 256, and the size %zu must be a multiple of that",
        pattern_size, size);
  }
  const cp_result_t result = check_range("cpEnqueueFill", queue, destination, size);
  if (result != CP_RESULT_SUCCESS || size == 0) return result;
  lock();
  memmove(destination, pattern, pattern_size);
  for (size_t done = pattern_size; done < size; done *= 2) {
    memcpy((char*)destination + done, destination, done < size - done ? done : size - done);
  }
  unlock();
  return CP_RESULT_SUCCESS;
}

void add_memory_functions(cp_dispatch_t* table) {
  table->MemAlloc = mem_alloc;
  table->MemFree = mem_free;
  table->MemGetInfo = mem_get_info;
  table->EnqueueCopy = enqueue_copy;
  table->EnqueueFill = enqueue_fill;
}
