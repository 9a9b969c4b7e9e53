title: Contexts
order: 3
doc: |
  A context is a list of one adapter's devices, and owns their memory. Its features are those that all its
  devices have. On cuda it uses the primary contexts, and no call changes the caller's current one.

handles:
  - name: context
    counted: true
    doc: A context. Its queues, events and programs keep it alive.

enums:
  - name: cp_limit_t
    prefix: CP_LIMIT
    doc: Memory that a device sets aside for kernels before they run.
    values:
      - STACK_BYTES = 0: The stack of each thread.
      - PRINTF_BYTES = 1: The output of printf between two waits.
      - HEAP_BYTES = 2: What malloc in kernels draws on.

functions:
  - name: cpContextCreate
    id: 11
    by: both
    doc: Makes a context of distinct devices of one adapter, all real or all offline.
    params:
      - uint32_t device_count
      - const cp_device_handle_t* devices [count=device_count]
      - cp_context_handle_t* context [out]

  - name: cpContextRetain
    id: 12
    doc: Adds a reference.
    params:
      - cp_context_handle_t context [retains]

  - name: cpContextRelease
    id: 13
    doc: Drops a reference. The context's end frees the memory that it still holds.
    params:
      - cp_context_handle_t context [releases]

  - name: cpContextListDevices
    id: 14
    doc: The context's devices, in the order given.
    params:
      - cp_context_handle_t context
      - uint32_t* count [out]
      - const cp_device_handle_t** devices [out, count=count]

  - name: cpContextGetNative
    id: 15
    feature: NATIVE_HANDLES
    doc: The driver's own context for one device, a CUcontext on cuda.
    params:
      - cp_context_handle_t context
      - cp_device_handle_t device
      - void** native [out]

  - name: cpContextImportNative
    id: 16
    feature: NATIVE_HANDLES
    doc: Makes a context over the driver's own, primary or not. The caller keeps that one alive meanwhile.
    params:
      - cp_device_handle_t device
      - void* native
      - cp_context_handle_t* context [out]

  - name: cpContextGetLimit
    id: 108
    feature: EXECUTION
    doc: How much a device sets aside. It is UINT64_MAX where no amount is fixed in advance.
    params:
      - cp_context_handle_t context
      - cp_device_handle_t device
      - cp_limit_t limit
      - uint64_t* value [out]

  - name: cpContextSetLimit
    id: 109
    feature: EXECUTION
    doc: |
      Makes a limit at least `value`, or returns UNSUPPORTED if the device cannot. Call it before the first
      kernel that uses that memory. On cuda and hip it holds for the whole process.
    params:
      - cp_context_handle_t context
      - cp_device_handle_t device
      - cp_limit_t limit
      - uint64_t value
