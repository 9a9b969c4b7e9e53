title: Queues
order: 6
doc: |
  A queue runs its commands in order on one device; the calls return before the work is done. Memory that a
  command uses, pageable memory too, must stay valid until it ends. A copy or fill of pageable memory keeps
  its place in the order, but its call may block until then. A command of zero size succeeds and does nothing.
  A call that fails in the driver or for want of memory may have enqueued a part of its work, so it waits for
  the queue before it returns. What it was given may then be freed.

handles:
  - name: queue
    counted: true
    doc: An in-order queue.

callbacks:
  - name: cp_host_function_t
    doc: A function that a queue calls. Of libcp it may call only cpMemFree, retains and releases.
    params:
      - void* data

structs:
  - name: cp_queue_desc_t
    kind: descriptor
    doc: How to make a queue.
    fields:
      - cp_device_handle_t device [optional]: NULL is the context's first.

  - name: cp_queue_priority_t
    kind: extension
    extends: cp_queue_desc_t
    feature: QUEUE_PRIORITIES
    doc: Where the work of several queues is ready, the device starts that of the higher priority first.
    fields:
      - uint32_t priority: From 0, which other queues have, to CP_DEVICE_PROPERTY_MAX_QUEUE_PRIORITY.

  - name: cp_copy_2d_desc_t
    kind: descriptor
    doc: A copy of `height` rows of `width` bytes. A pitch is the distance between rows; 0 means `width`.
    fields:
      - void* destination [optional]
      - size_t destination_pitch
      - const void* source [optional]
      - size_t source_pitch
      - size_t width
      - size_t height

  - name: cp_fill_2d_desc_t
    kind: descriptor
    doc: A fill of `height` rows of `width` bytes. Each row starts the pattern anew.
    fields:
      - void* destination [optional]
      - size_t pitch: 0 means `width`.
      - const void* pattern
      - size_t pattern_size
      - size_t width
      - size_t height

functions:
  - name: cpQueueCreate
    id: 25
    feature: EXECUTION
    doc: Makes a queue. It does not synchronise with the driver's default stream.
    params:
      - cp_context_handle_t context
      - const cp_queue_desc_t* desc [optional]
      - cp_queue_handle_t* queue [out]

  - name: cpQueueRetain
    id: 26
    doc: Adds a reference.
    params:
      - cp_queue_handle_t queue [retains]

  - name: cpQueueRelease
    id: 27
    doc: Drops a reference. The last one waits for the queue's work, unless the queue was imported.
    params:
      - cp_queue_handle_t queue [releases]

  - name: cpQueueWait
    id: 28
    doc: Waits for everything enqueued so far.
    params:
      - cp_queue_handle_t queue

  - name: cpQueueIsDone
    id: 29
    doc: Whether everything enqueued so far has ended.
    params:
      - cp_queue_handle_t queue
      - bool* done [out]

  - name: cpQueueGetNative
    id: 30
    feature: NATIVE_HANDLES
    doc: The driver's own queue, a CUstream on cuda.
    params:
      - cp_queue_handle_t queue
      - void** native [out]

  - name: cpQueueImportNative
    id: 31
    feature: NATIVE_HANDLES
    doc: Makes a queue over the driver's own. The caller keeps that one alive meanwhile.
    params:
      - cp_context_handle_t context
      - cp_device_handle_t device
      - void* native [optional]: NULL is the default stream.
      - cp_queue_handle_t* queue [out]

  - name: cpEnqueueCopy
    id: 32
    doc: Copies between any two ranges that do not overlap.
    params:
      - cp_queue_handle_t queue
      - void* destination [count=size]
      - const void* source [count=size]
      - size_t size

  - name: cpEnqueueFill
    id: 33
    doc: Repeats a pattern of 1 to 256 bytes, which is copied before the call returns. Any alignment will do.
    params:
      - cp_queue_handle_t queue
      - void* destination [count=size]
      - const void* pattern
      - size_t pattern_size
      - size_t size: A multiple of the pattern's size.

  - name: cpEnqueueCopy2D
    id: 34
    feature: TRANSFER_2D
    doc: Copies rows.
    params:
      - cp_queue_handle_t queue
      - const cp_copy_2d_desc_t* desc

  - name: cpEnqueueFill2D
    id: 35
    feature: TRANSFER_2D
    doc: Fills rows.
    params:
      - cp_queue_handle_t queue
      - const cp_fill_2d_desc_t* desc

  - name: cpEnqueuePrefetch
    id: 36
    feature: MEMORY_ADVICE
    doc: Moves a range of managed memory ahead of its use.
    params:
      - cp_queue_handle_t queue
      - const void* pointer [count=size]
      - size_t size
      - cp_device_handle_t location [optional]: NULL is the host.

  - name: cpEnqueueHostFunction
    id: 37
    feature: HOST_FUNCTIONS
    doc: Calls a function on another thread, after the earlier commands and before the later ones.
    params:
      - cp_queue_handle_t queue
      - cp_host_function_t function
      - void* data [optional]
