title: Variables
order: 11
doc: |
  The caller says where a variable lives when it registers it, and the backend picks the mechanism. A
  variable that nobody registered is found by name.

handles:
  - name: variable
    counted: true
    doc: One name on all of a program's devices.

enums:
  - name: cp_mechanism_t
    prefix: CP_MECHANISM
    doc: How kernels reach a variable.
    values:
      - MODULE = 0: Its storage is part of the loaded binary.
      - RELOCATION = 1: Its address was patched into the code at load.
      - POINTER_SLOT = 2: The code reads its address from a slot that was filled at load.

structs:
  - name: cp_variable_info_t
    kind: record
    doc: A variable on one device.
    fields:
      - const char* symbol
      - const char* name: Demangled.
      - cp_variable_kind_t kind
      - cp_mechanism_t mechanism
      - cp_memory_kind_t memory: A host variable's is REGISTERED or PAGEABLE.
      - bool imported: It is another program's. On an offline device, it is only declared, and would have to be.
      - size_t size
      - void* address: What kernels use, until a different build replaces this one. NULL on an offline device.
      - void* host_address: As registered, or NULL.

functions:
  - name: cpProgramListVariables
    id: 76
    feature: REFLECTION
    doc: The variables of the device's build.
    params:
      - cp_program_handle_t program
      - cp_device_handle_t device
      - uint32_t* count [out]
      - const cp_variable_info_t** variables [out, count=count]

  - name: cpProgramImportVariables
    id: 77
    feature: VARIABLE_IMPORT
    doc: |
      Lets later builds of `program` take the variables that it only declares from `provider`, with the values
      that they have. `provider` must by then be built for the same devices, and is kept alive.
    params:
      - cp_program_handle_t program
      - cp_program_handle_t provider

  - name: cpProgramGetVariable
    id: 78
    feature: VARIABLES
    doc: Finds a variable in a program that is built for at least one device.
    params:
      - cp_program_handle_t program
      - const char* name: Mangled or demangled.
      - cp_variable_handle_t* variable [out]

  - name: cpProgramGetVariableAt
    id: 79
    feature: VARIABLES
    doc: Finds a variable by any host address inside it; a managed one by its pointer's address or its storage.
    params:
      - cp_program_handle_t program
      - const void* host_address
      - cp_variable_handle_t* variable [out]
      - size_t* offset [out, optional]: Of the address in the variable.

  - name: cpVariableRetain
    id: 80
    doc: Adds a reference.
    params:
      - cp_variable_handle_t variable [retains]

  - name: cpVariableRelease
    id: 81
    doc: Drops a reference.
    params:
      - cp_variable_handle_t variable [releases]

  - name: cpVariableGetInfo
    id: 82
    doc: Describes the variable on a device.
    params:
      - cp_variable_handle_t variable
      - cp_device_handle_t device
      - cp_variable_info_t* info [out]

  - name: cpEnqueueReadVariable
    id: 83
    feature: VARIABLES
    doc: Copies from the instance on the queue's device.
    params:
      - cp_queue_handle_t queue
      - void* destination [count=size]
      - cp_variable_handle_t variable
      - size_t offset
      - size_t size

  - name: cpEnqueueWriteVariable
    id: 84
    feature: VARIABLES
    doc: Copies to the instance on the queue's device.
    params:
      - cp_queue_handle_t queue
      - cp_variable_handle_t variable
      - size_t offset
      - const void* source [count=size]
      - size_t size
