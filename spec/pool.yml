title: Memory pools
order: 20
doc: |
  Each device of a context keeps freed device and pinned memory for reuse, up to a limit. Managed memory, and
  memory that is exportable or has a policy, bypass the pool. When the device is full, the pools are emptied and
  the allocation is tried again.

structs:
  - name: cp_pool_info_t
    kind: record
    doc: A pool's state. Sizes are those of whole blocks, which are up to an eighth larger than was asked.
    fields:
      - uint64_t limit_bytes: The most that it keeps for reuse.
      - uint64_t used_bytes: Allocated, and not yet freed.
      - uint64_t cached_bytes: Ready for reuse.
      - uint64_t pending_bytes: Freed, and waiting for the work that was then in flight.
      - uint64_t reuses: Allocations that it served.
      - uint64_t misses: Allocations that went to the driver.

functions:
  - name: cpEnqueueAlloc
    id: 87
    feature: MEMORY_POOLS
    doc: |
      Allocates device memory for the queue's later commands. It may be memory that this queue has freed and is
      still using, so other queues must wait for this point first.
    params:
      - cp_queue_handle_t queue
      - size_t size
      - void** pointer [out, allocates]

  - name: cpEnqueueFree
    id: 88
    feature: MEMORY_POOLS
    doc: Like cpMemFree, but the call never waits. A queue that is being captured refuses it.
    params:
      - cp_queue_handle_t queue
      - void* pointer [optional, frees]

  - name: cpMemGetPoolInfo
    id: 89
    feature: MEMORY_POOLS
    doc: A device's pool.
    params:
      - cp_context_handle_t context
      - cp_device_handle_t device
      - cp_pool_info_t* info [out]

  - name: cpMemSetPoolLimit
    id: 90
    feature: MEMORY_POOLS
    doc: Sets how much a device's pool keeps; 0 turns it off. The default is an eighth of its memory, 1 GiB at most.
    params:
      - cp_context_handle_t context
      - cp_device_handle_t device
      - uint64_t limit_bytes

  - name: cpMemTrimPool
    id: 91
    feature: MEMORY_POOLS
    doc: Gives cached memory back to the driver, until at most `keep_bytes` are left.
    params:
      - cp_context_handle_t context
      - cp_device_handle_t device
      - uint64_t keep_bytes
