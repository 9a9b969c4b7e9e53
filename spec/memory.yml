title: Memory
order: 5
doc: |
  Memory is plain pointers, aligned to 256 bytes. Pointers from the driver or another library may be passed
  wherever libcp's own may. Ranges that start in memory that the context knows are checked against its end.

enums:
  - name: cp_memory_kind_t
    prefix: CP_MEMORY_KIND
    doc: Where memory lives.
    values:
      - DEVICE = 0: On one device.
      - PINNED = 1 [feature=PINNED_MEMORY]: On the host, and reachable by kernels.
      - MANAGED = 2 [feature=MANAGED_MEMORY]: Wherever it is used; reachable by host and kernels.
      - REGISTERED = 3: The caller's, after cpMemRegister. Only in queries.
      - PAGEABLE = 4: Ordinary host memory, or unknown. Only in queries.

  - name: cp_advice_t
    prefix: CP_ADVICE
    doc: How a range of managed memory will be used. Advice never changes a result.
    values:
      - NONE = 0: Forget earlier advice.
      - READ_MOSTLY = 1: Each reader may keep a copy.
      - PREFERRED_LOCATION = 2: It should stay at the location.
      - ACCESSED_BY = 3: It should stay mapped for the location.

flags:
  - name: cp_memory_flags_t
    prefix: CP_MEMORY
    doc: What an allocation can do.
    values:
      - EXPORTABLE = 0 [feature=MEMORY_EXPORT]: Device memory that cpMemExport takes.

structs:
  - name: cp_memory_desc_t
    kind: descriptor
    doc: How to allocate.
    fields:
      - cp_memory_kind_t kind
      - cp_device_handle_t device [optional]: For device memory. NULL is the context's first.
      - cp_access_flags_t policy [feature=ALLOCATION_POLICIES]: For every load and store of device memory.
      - cp_memory_flags_t flags

  - name: cp_memory_info_t
    kind: record
    doc: What a pointer points into.
    fields:
      - cp_memory_kind_t kind
      - cp_device_handle_t device [optional]: For device memory of one of the context's devices.
      - void* base: The allocation's start; NULL for pageable memory.
      - size_t size

functions:
  - name: cpMemAlloc
    id: 17
    feature: EXECUTION
    doc: Allocates uninitialised memory. Zero bytes give NULL.
    params:
      - cp_context_handle_t context
      - size_t size
      - const cp_memory_desc_t* desc [optional]
      - void** pointer [out, allocates]

  - name: cpMemFree
    id: 18
    feature: EXECUTION
    doc: Frees an allocation once the context's work so far has ended. For an imported one it waits.
    params:
      - cp_context_handle_t context
      - void* pointer [optional, frees]

  - name: cpMemGetInfo
    id: 19
    feature: EXECUTION
    doc: Describes any address, also one inside an allocation.
    params:
      - cp_context_handle_t context
      - const void* pointer [optional]
      - cp_memory_info_t* info [out]

  - name: cpMemRegister
    id: 20
    feature: HOST_REGISTRATION
    doc: Lets kernels reach a range of the caller's host memory, at the same address. Ranges may not overlap.
    params:
      - cp_context_handle_t context
      - void* pointer
      - size_t size

  - name: cpMemUnregister
    id: 21
    feature: HOST_REGISTRATION
    doc: Waits for the context's work so far, and undoes cpMemRegister.
    params:
      - cp_context_handle_t context
      - void* pointer

  - name: cpMemAdvise
    id: 22
    feature: MEMORY_ADVICE
    doc: Advises on a range of managed memory.
    params:
      - cp_context_handle_t context
      - const void* pointer [count=size]
      - size_t size
      - cp_advice_t advice
      - cp_device_handle_t location [optional]: NULL is the host.

  - name: cpMemImportNative
    id: 23
    feature: NATIVE_HANDLES
    doc: |
      Makes a range of the driver's memory known to the context, for queries and bounds checks. It stays the
      caller's: cpMemFree waits for the context's work, and forgets it.
    params:
      - cp_context_handle_t context
      - uint64_t native: A CUdeviceptr on cuda.
      - size_t size
      - void** pointer [out, allocates]

  - name: cpMemGetNative
    id: 24
    feature: NATIVE_HANDLES
    doc: The driver's own address for memory that kernels can reach.
    params:
      - cp_context_handle_t context
      - const void* pointer
      - uint64_t* native [out]
