title: Kernels
order: 10
doc: |
  A kernel stands for one name on all of a program's devices. Launches keep no state in it, so threads can
  share it.

handles:
  - name: kernel
    counted: true
    doc: A kernel, or one variant of it.

enums:
  - name: cp_kernel_property_t
    prefix: CP_KERNEL_PROPERTY
    doc: A number that describes a kernel on a device.
    values:
      - MAX_BLOCK_THREADS = 0: The largest block that it can run with.
      - STATIC_SHARED_BYTES = 1: Shared memory that it declares.
      - MAX_DYNAMIC_SHARED_BYTES = 2: Shared memory that a launch can add.
      - REGISTERS = 3: Per thread; 0 where the device does not allot them.
      - LOCAL_BYTES = 4: Stack and spills per thread; 0 where the device does not allot them.

flags:
  - name: cp_launch_flags_t
    prefix: CP_LAUNCH
    doc: How to launch.
    values:
      - COOPERATIVE = 0 [feature=COOPERATIVE_LAUNCH]: All blocks run at once, so they may wait for each other.
      - DEPENDENT = 1 [feature=DEPENDENT_LAUNCH]: It may start once the queue's previous kernel signals so.

structs:
  - name: cp_dim3_t
    kind: input
    doc: A size in three dimensions. Unused ones are 1.
    fields:
      - uint32_t x
      - uint32_t y
      - uint32_t z

  - name: cp_launch_desc_t
    kind: descriptor
    doc: One launch. The arguments' values are copied before the call returns.
    fields:
      - cp_dim3_t grid: In blocks. With a zero in it, nothing runs.
      - cp_dim3_t block: In threads.
      - uint32_t shared_bytes: Dynamic shared memory. libcp raises the kernel's limit as needed.
      - cp_launch_flags_t flags
      - uint32_t argument_count
      - const void* const* arguments [count=argument_count, sparse]: |
          A pointer to each value. For a parameter that points to shared memory it is NULL, and `argument_sizes`
          has the number of bytes; that needs CP_FEATURE_LOCAL_ARGUMENTS.
      - const size_t* argument_sizes [optional]: If given, checked against the kernel's.

  - name: cp_launch_cluster_t
    kind: extension
    extends: cp_launch_desc_t
    feature: CLUSTER_LAUNCH
    doc: Groups a launch's blocks into clusters.
    fields:
      - cp_dim3_t size: In blocks. It must divide the grid.

  - name: cp_launch_l2_window_t
    kind: extension
    extends: cp_launch_desc_t
    feature: L2_WINDOW
    doc: |
      Makes a launch's accesses to one range persist in the shared cache. It needs no PTX. libcp sets aside
      cache for the largest window so far, up to the device's limit, until the context ends.
    fields:
      - const void* pointer
      - size_t size

  - name: cp_launch_offset_t
    kind: extension
    extends: cp_launch_desc_t
    feature: GLOBAL_OFFSET
    doc: The global index of a launch's first thread. Indices of blocks, and within them, still start at zero.
    fields:
      - uint64_t x
      - uint64_t y
      - uint64_t z

  - name: cp_parameter_info_t
    kind: record
    doc: A kernel's parameter.
    fields:
      - const char* name: Empty if the input has no names.
      - size_t size: 0 for a pointer to shared memory, whose size each launch gives.

  - name: cp_kernel_info_t
    kind: record
    doc: A kernel of a build.
    fields:
      - const char* symbol
      - const char* name: Demangled, without its parameters.
      - const char* variant: Empty for the kernel itself.
      - uint32_t parameter_count
      - const cp_parameter_info_t* parameters [count=parameter_count]

functions:
  - name: cpProgramListKernels
    id: 66
    feature: REFLECTION
    doc: The kernels and variants of the device's build.
    params:
      - cp_program_handle_t program
      - cp_device_handle_t device
      - uint32_t* count [out]
      - const cp_kernel_info_t** kernels [out, count=count]

  - name: cpProgramGetKernel
    id: 67
    doc: Finds a kernel in a program that is built for at least one device.
    params:
      - cp_program_handle_t program
      - const char* name: Its symbol, or a demangled name that only one kernel has.
      - cp_kernel_handle_t* kernel [out]

  - name: cpProgramDescribeKernel
    id: 107
    by: loader
    feature: REFLECTION
    doc: The entry of cpProgramListKernels that a name stands for, by the rule of cpProgramGetKernel.
    params:
      - cp_program_handle_t program
      - cp_device_handle_t device
      - const char* name
      - cp_kernel_info_t* info [out]

  - name: cpProgramGetKernelAt
    id: 68
    feature: VARIABLES
    doc: Finds a kernel by the host address that it was registered with.
    params:
      - cp_program_handle_t program
      - const void* host_address
      - cp_kernel_handle_t* kernel [out]

  - name: cpKernelGetVariant
    id: 69
    feature: VARIANTS
    doc: Finds a variant that the build declared. Launching it compiles nothing.
    params:
      - cp_kernel_handle_t kernel
      - const char* name
      - cp_kernel_handle_t* variant [out]

  - name: cpKernelRetain
    id: 70
    doc: Adds a reference.
    params:
      - cp_kernel_handle_t kernel [retains]

  - name: cpKernelRelease
    id: 71
    doc: Drops a reference.
    params:
      - cp_kernel_handle_t kernel [releases]

  - name: cpKernelGetInfo
    id: 110
    feature: REFLECTION
    doc: The kernel's entry of cpProgramListKernels, with its parameters.
    params:
      - cp_kernel_handle_t kernel
      - cp_device_handle_t device
      - cp_kernel_info_t* info [out]

  - name: cpKernelGetProperty
    id: 72
    feature: OCCUPANCY
    doc: A number that describes the kernel on a device.
    params:
      - cp_kernel_handle_t kernel
      - cp_device_handle_t device
      - cp_kernel_property_t property
      - uint64_t* value [out]

  - name: cpKernelGetOccupancy
    id: 73
    feature: OCCUPANCY
    doc: How many blocks of a size run at once on one compute unit; 0 if such a block does not fit.
    params:
      - cp_kernel_handle_t kernel
      - cp_device_handle_t device
      - uint32_t block_threads
      - uint32_t shared_bytes
      - uint32_t* blocks [out]

  - name: cpKernelSuggestBlockSize
    id: 74
    feature: OCCUPANCY
    doc: The block size with the highest occupancy.
    params:
      - cp_kernel_handle_t kernel
      - cp_device_handle_t device
      - uint32_t shared_bytes
      - uint32_t* block_threads [out]

  - name: cpEnqueueLaunch
    id: 75
    doc: Runs a kernel on the queue's device.
    params:
      - cp_queue_handle_t queue
      - cp_kernel_handle_t kernel
      - const cp_launch_desc_t* desc
