title: Devices
order: 2
doc: |
  What a device's features and policies do not advertise returns UNSUPPORTED. An offline device stands for a
  target: it builds and reports with no hardware, and refuses to run.

handles:
  - name: device
    doc: A device. It lives as long as the process.

enums:
  - name: cp_device_type_t
    prefix: CP_DEVICE_TYPE
    doc: The kind of processor, in the order that devices are listed by default.
    values:
      - GPU = 0: A graphics processor.
      - OTHER = 1: Another accelerator.
      - CPU = 2: The host's processor.

  - name: cp_feature_t
    prefix: CP_FEATURE
    doc: Something that a device may be able to do.
    values:
      - EXECUTION = 0: Device memory, queues, events and launches. Offline devices lack it.
      - DEVICE_LISTS = 1: Builds for some of a context's devices.
      - OPERAND_POLICIES = 2: Policies on kernel operands; cpDeviceGetPolicies says which.
      - VARIANTS = 3: Several policy variants of one kernel.
      - LINKING = 4: Programs of several images, and separate compiling and linking.
      - REFLECTION = 5: A build's state and outputs, and lists of its kernels and variables.
      - VARIABLES = 6: Device and constant variables, and look-ups by host address.
      - HOST_VARIABLES = 7: Variables whose storage is the host's.
      - MANAGED_VARIABLES = 8: Variables that host and devices share.
      - VARIABLE_IMPORT = 9: Using an earlier program's variables.
      - PINNED_MEMORY = 10: Host allocations that kernels can reach.
      - MANAGED_MEMORY = 11: Allocations that migrate between host and devices.
      - PAGEABLE_ACCESS = 12: Kernels can reach any host memory, registered or not.
      - HOST_REGISTRATION = 13: Making the caller's host memory reachable by kernels.
      - MEMORY_ADVICE = 14: Prefetch and advice on managed memory.
      - TRANSFER_2D = 15: Copy and fill with a pitch.
      - EVENT_TIMING = 16: Time between events.
      - HOST_FUNCTIONS = 17: Host functions in a queue.
      - OCCUPANCY = 18: A kernel's resource use and occupancy.
      - COOPERATIVE_LAUNCH = 19: Launches whose blocks all run at once.
      - CLUSTER_LAUNCH = 20: Launches with clusters of blocks.
      - DEPENDENT_LAUNCH = 21: Launches that may start before the previous kernel ends.
      - L2_WINDOW = 22: A range that persists in the shared cache during a launch.
      - NATIVE_HANDLES = 23: Import and export of the driver's own objects.
      - ALLOCATION_POLICIES = 24: Policies on device memory; cpDeviceGetPolicies says which.
      - SPECIALIZATION = 25: Values for a program's specialization constants.
      - LOCAL_ARGUMENTS = 26: Kernel parameters that point to shared memory, sized at the launch.
      - GLOBAL_OFFSET = 27: Launches whose global indices do not start at zero.
      - MEMORY_POOLS = 28: Reuse of freed memory, and allocating and freeing in a queue's order.
      - GRAPHS = 29: Recording a queue's work and replaying it.
      - TRANSFER_POLICIES = 30: Policies on copies and fills; cpDeviceGetPolicies says which.
      - PEER_ACCESS = 31: Asking how two devices reach each other's memory, and turning that on and off.
      - MEMORY_EXPORT = 32: Sharing device memory with other processes of the machine.
      - QUEUE_PRIORITIES = 33: Queues whose work goes before that of others.

  - name: cp_device_property_t
    prefix: CP_DEVICE_PROPERTY
    doc: A number that describes a device. An offline device has only the first three.
    values:
      - TYPE = 0: A cp_device_type_t.
      - OFFLINE = 1: 1 for an offline device.
      - FORMATS = 2: Bit n is set if it builds cp_format_t n.
      - INDEX = 3: Its number in its adapter, as in CP_ADAPTER=cuda:1.
      - MEMORY_BYTES = 4: Total device memory.
      - FREE_MEMORY_BYTES = 5: Device memory that is free now.
      - COMPUTE_UNITS = 6: Multiprocessors, or threads of the host's pool.
      - SHARED_CACHE_BYTES = 7: The last-level cache; 0 if unknown.
      - WARP_SIZE = 8: Threads that run in lock step.
      - MAX_BLOCK_THREADS = 9: Threads in one block.
      - MAX_BLOCK_X = 10: The largest block in x.
      - MAX_BLOCK_Y = 11: The largest block in y.
      - MAX_BLOCK_Z = 12: The largest block in z.
      - MAX_GRID_X = 13: The largest grid in x.
      - MAX_GRID_Y = 14: The largest grid in y.
      - MAX_GRID_Z = 15: The largest grid in z.
      - MAX_SHARED_BYTES = 16: Static and dynamic shared memory of one block.
      - MAX_L2_WINDOW_BYTES = 17: The longest cp_launch_l2_window_t; 0 without the feature.
      - MAX_KEPT_BYTES = 18: How much of the shared cache can be set aside for such windows.
      - MAX_QUEUE_PRIORITY = 19: The highest cp_queue_priority_t; 0 without the feature.
      - UNIT_THREADS = 20: Threads that one compute unit holds at once.
      - UNIT_BLOCKS = 21: Blocks that one compute unit holds at once; 0 if only their threads limit them.
      - UNIT_SHARED_BYTES = 22: Shared memory of one compute unit.
      - UNIT_REGISTERS = 23: Registers of 32 bits in one compute unit; 0 if unknown.
      - CLOCK_KHZ = 24: The clock of the compute units; 0 if unknown.
      - MEMORY_CLOCK_KHZ = 25: The clock of its memory; 0 if unknown.
      - MEMORY_BUS_BITS = 26: The width of its memory's bus; 0 if unknown.
      - PCI_ADDRESS = 27: Its domain times 65536, plus its bus times 256, plus its slot; 0 if unknown.
      - INTEGRATED = 28: 1 if its memory is the host's.
      - ERROR_CORRECTION = 29: 1 if the driver says that its memory corrects errors.

  - name: cp_device_string_t
    prefix: CP_DEVICE_STRING
    doc: A text that describes a device.
    values:
      - NAME = 0: The product's name.
      - ADAPTER = 1: The adapter's name.
      - TARGET = 2: What it builds for, such as sm_90 or host.
      - DRIVER = 3: The driver's version; empty if there is no driver.
      - SOFTWARE = 4: For people, a line each on the driver and the compilers, with their versions and whether those are tested.
      - UUID = 5: Hexadecimal digits that name it in every process; empty if it has none.

functions:
  - name: cpListDevices
    id: 5
    by: loader
    doc: |
      The devices that CP_ADAPTER selects, in its order; with it unset, GPUs first and the host last. Fails if
      an adapter or device that it names is missing, or if there is no device at all.
    params:
      - uint32_t* count [out]
      - const cp_device_handle_t** devices [out, count=count]

  - name: cpGetOfflineDevice
    id: 6
    by: loader
    doc: The offline device for a target, from the first selected adapter that knows it. No driver is started.
    params:
      - const char* target: Such as sm_90, sm_90a or host.
      - cp_device_handle_t* device [out]

  - name: cpDeviceGetProperty
    id: 7
    doc: A number that describes the device.
    params:
      - cp_device_handle_t device
      - cp_device_property_t property
      - uint64_t* value [out]

  - name: cpDeviceGetString
    id: 8
    doc: A text that describes the device.
    params:
      - cp_device_handle_t device
      - cp_device_string_t string
      - const char** value [out]

  - name: cpDeviceHasFeature
    id: 9
    by: both
    doc: Whether the device has a feature.
    params:
      - cp_device_handle_t device
      - cp_feature_t feature
      - bool* present [out]

  - name: cpDeviceGetNative
    id: 10
    feature: NATIVE_HANDLES
    doc: The driver's own device, a CUdevice on cuda.
    params:
      - cp_device_handle_t device
      - uint64_t* native [out]
