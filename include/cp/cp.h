/* The libcp API. Generated from spec/ by scripts/generate: do not edit. */
#ifndef CP_CP_H
#define CP_CP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CP_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* A backend. It lives as long as the process. */
typedef struct cp_adapter_s* cp_adapter_handle_t;

/* A device. It lives as long as the process. */
typedef struct cp_device_s* cp_device_handle_t;

/* A context. Its queues, events and programs keep it alive. */
typedef struct cp_context_s* cp_context_handle_t;

/* An in-order queue. */
typedef struct cp_queue_s* cp_queue_handle_t;

/* A point in a queue. It may be released before it completes. */
typedef struct cp_event_s* cp_event_handle_t;

/* Device code. */
typedef struct cp_image_s* cp_image_handle_t;

/* A program. Its kernels and variables keep it alive. */
typedef struct cp_program_s* cp_program_handle_t;

/* A kernel, or one variant of it. */
typedef struct cp_kernel_s* cp_kernel_handle_t;

/* One name on all of a program's devices. */
typedef struct cp_variable_s* cp_variable_handle_t;

/* Recorded commands for one device. It may be released while it runs. */
typedef struct cp_graph_s* cp_graph_handle_t;

/* The outcome of a call. */
typedef enum cp_result_t {
  /* The call did its work. */
  CP_RESULT_SUCCESS = 0,
  /* The adapter, device or target cannot do this. */
  CP_RESULT_ERROR_UNSUPPORTED = 1,
  /* An argument or a CP_ variable is wrong. */
  CP_RESULT_ERROR_INVALID_ARGUMENT = 2,
  /* A handle is NULL, released, or of another adapter or context. */
  CP_RESULT_ERROR_INVALID_HANDLE = 3,
  /* There is no such adapter, device, target, kernel, variable or cached build. */
  CP_RESULT_ERROR_NOT_FOUND = 4,
  /* Host or device memory ran out. */
  CP_RESULT_ERROR_OUT_OF_MEMORY = 5,
  /* A range leaves its allocation or variable. */
  CP_RESULT_ERROR_OUT_OF_BOUNDS = 6,
  /* An adapter, driver, compiler or tool could not be loaded. */
  CP_RESULT_ERROR_UNAVAILABLE = 7,
  /* Device code is malformed, or for another architecture. */
  CP_RESULT_ERROR_INVALID_IMAGE = 8,
  /* The compiler or linker reported an error. */
  CP_RESULT_ERROR_BUILD_FAILED = 9,
  /* The program is not built for this device. */
  CP_RESULT_ERROR_NOT_BUILT = 10,
  /* A policy is misspelt, names no such kernel or operand, or reaches no access. */
  CP_RESULT_ERROR_INVALID_POLICY = 11,
  /* The kernel's own code cannot carry a policy that the target has. */
  CP_RESULT_ERROR_POLICY_REFUSED = 12,
  /* A launch's shape, shared memory or arguments do not fit the kernel or device. */
  CP_RESULT_ERROR_INVALID_LAUNCH = 13,
  /* A kernel faulted or the device was lost. The error lasts. */
  CP_RESULT_ERROR_DEVICE_FAULT = 14,
  /* The driver failed otherwise; the message has its own code. */
  CP_RESULT_ERROR_DRIVER = 15,
  /* A file or process operation failed. */
  CP_RESULT_ERROR_SYSTEM = 16,
  /* The process was forked after an adapter had started. */
  CP_RESULT_ERROR_FORKED = 17,
  /* A fault in libcp. */
  CP_RESULT_ERROR_INTERNAL = 18,
  /* An event has not completed yet. */
  CP_RESULT_ERROR_NOT_READY = 19,
  /* Fixes the type's size. */
  CP_RESULT_FORCE_32_BITS = 0x7fffffff
} cp_result_t;

/* Which struct an extension is. */
typedef enum cp_extension_type_t {
  /* cp_launch_cluster_t */
  CP_EXTENSION_LAUNCH_CLUSTER = 1,
  /* cp_launch_l2_window_t */
  CP_EXTENSION_LAUNCH_L2_WINDOW = 2,
  /* cp_launch_offset_t */
  CP_EXTENSION_LAUNCH_OFFSET = 3,
  /* cp_build_specialization_t */
  CP_EXTENSION_BUILD_SPECIALIZATION = 4,
  /* cp_queue_priority_t */
  CP_EXTENSION_QUEUE_PRIORITY = 5,
  /* Fixes the type's size. */
  CP_EXTENSION_TYPE_FORCE_32_BITS = 0x7fffffff
} cp_extension_type_t;

/* What became of an adapter. */
typedef enum cp_adapter_state_t {
  /* It has devices. */
  CP_ADAPTER_STATE_READY = 0,
  /* CP_ADAPTER leaves it out. */
  CP_ADAPTER_STATE_NOT_SELECTED = 1,
  /* It found no hardware. */
  CP_ADAPTER_STATE_NO_DEVICE = 2,
  /* It or its driver did not load. */
  CP_ADAPTER_STATE_FAILED = 3,
  /* Fixes the type's size. */
  CP_ADAPTER_STATE_FORCE_32_BITS = 0x7fffffff
} cp_adapter_state_t;

/* The kind of processor, in the order that devices are listed by default. */
typedef enum cp_device_type_t {
  /* A graphics processor. */
  CP_DEVICE_TYPE_GPU = 0,
  /* Another accelerator. */
  CP_DEVICE_TYPE_OTHER = 1,
  /* The host's processor. */
  CP_DEVICE_TYPE_CPU = 2,
  /* Fixes the type's size. */
  CP_DEVICE_TYPE_FORCE_32_BITS = 0x7fffffff
} cp_device_type_t;

/* Something that a device may be able to do. */
typedef enum cp_feature_t {
  /* Device memory, queues, events and launches. Offline devices lack it. */
  CP_FEATURE_EXECUTION = 0,
  /* Builds for some of a context's devices. */
  CP_FEATURE_DEVICE_LISTS = 1,
  /* Policies on kernel operands; cpDeviceGetPolicies says which. */
  CP_FEATURE_OPERAND_POLICIES = 2,
  /* Several policy variants of one kernel. */
  CP_FEATURE_VARIANTS = 3,
  /* Programs of several images, and separate compiling and linking. */
  CP_FEATURE_LINKING = 4,
  /* A build's state and outputs, and lists of its kernels and variables. */
  CP_FEATURE_REFLECTION = 5,
  /* Device and constant variables, and look-ups by host address. */
  CP_FEATURE_VARIABLES = 6,
  /* Variables whose storage is the host's. */
  CP_FEATURE_HOST_VARIABLES = 7,
  /* Variables that host and devices share. */
  CP_FEATURE_MANAGED_VARIABLES = 8,
  /* Using an earlier program's variables. */
  CP_FEATURE_VARIABLE_IMPORT = 9,
  /* Host allocations that kernels can reach. */
  CP_FEATURE_PINNED_MEMORY = 10,
  /* Allocations that migrate between host and devices. */
  CP_FEATURE_MANAGED_MEMORY = 11,
  /* Kernels can reach any host memory, registered or not. */
  CP_FEATURE_PAGEABLE_ACCESS = 12,
  /* Making the caller's host memory reachable by kernels. */
  CP_FEATURE_HOST_REGISTRATION = 13,
  /* Prefetch and advice on managed memory. */
  CP_FEATURE_MEMORY_ADVICE = 14,
  /* Copy and fill with a pitch. */
  CP_FEATURE_TRANSFER_2D = 15,
  /* Time between events. */
  CP_FEATURE_EVENT_TIMING = 16,
  /* Host functions in a queue. */
  CP_FEATURE_HOST_FUNCTIONS = 17,
  /* A kernel's resource use and occupancy. */
  CP_FEATURE_OCCUPANCY = 18,
  /* Launches whose blocks all run at once. */
  CP_FEATURE_COOPERATIVE_LAUNCH = 19,
  /* Launches with clusters of blocks. */
  CP_FEATURE_CLUSTER_LAUNCH = 20,
  /* Launches that may start before the previous kernel ends. */
  CP_FEATURE_DEPENDENT_LAUNCH = 21,
  /* A range that persists in the shared cache during a launch. */
  CP_FEATURE_L2_WINDOW = 22,
  /* Import and export of the driver's own objects. */
  CP_FEATURE_NATIVE_HANDLES = 23,
  /* Policies on device memory; cpDeviceGetPolicies says which. */
  CP_FEATURE_ALLOCATION_POLICIES = 24,
  /* Values for a program's specialization constants. */
  CP_FEATURE_SPECIALIZATION = 25,
  /* Kernel parameters that point to shared memory, sized at the launch. */
  CP_FEATURE_LOCAL_ARGUMENTS = 26,
  /* Launches whose global indices do not start at zero. */
  CP_FEATURE_GLOBAL_OFFSET = 27,
  /* Reuse of freed memory, and allocating and freeing in a queue's order. */
  CP_FEATURE_MEMORY_POOLS = 28,
  /* Recording a queue's work and replaying it. */
  CP_FEATURE_GRAPHS = 29,
  /* Policies on copies and fills; cpDeviceGetPolicies says which. */
  CP_FEATURE_TRANSFER_POLICIES = 30,
  /* Asking how two devices reach each other's memory, and turning that on and off. */
  CP_FEATURE_PEER_ACCESS = 31,
  /* Sharing device memory with other processes of the machine. */
  CP_FEATURE_MEMORY_EXPORT = 32,
  /* Queues whose work goes before that of others. */
  CP_FEATURE_QUEUE_PRIORITIES = 33,
  /* Fixes the type's size. */
  CP_FEATURE_FORCE_32_BITS = 0x7fffffff
} cp_feature_t;

/* A number that describes a device. An offline device has only the first three. */
typedef enum cp_device_property_t {
  /* A cp_device_type_t. */
  CP_DEVICE_PROPERTY_TYPE = 0,
  /* 1 for an offline device. */
  CP_DEVICE_PROPERTY_OFFLINE = 1,
  /* Bit n is set if it builds cp_format_t n. */
  CP_DEVICE_PROPERTY_FORMATS = 2,
  /* Its number in its adapter, as in CP_ADAPTER=cuda:1. */
  CP_DEVICE_PROPERTY_INDEX = 3,
  /* Total device memory. */
  CP_DEVICE_PROPERTY_MEMORY_BYTES = 4,
  /* Device memory that is free now. */
  CP_DEVICE_PROPERTY_FREE_MEMORY_BYTES = 5,
  /* Multiprocessors, or threads of the host's pool. */
  CP_DEVICE_PROPERTY_COMPUTE_UNITS = 6,
  /* The last-level cache; 0 if unknown. */
  CP_DEVICE_PROPERTY_SHARED_CACHE_BYTES = 7,
  /* Threads that run in lock step. */
  CP_DEVICE_PROPERTY_WARP_SIZE = 8,
  /* Threads in one block. */
  CP_DEVICE_PROPERTY_MAX_BLOCK_THREADS = 9,
  /* The largest block in x. */
  CP_DEVICE_PROPERTY_MAX_BLOCK_X = 10,
  /* The largest block in y. */
  CP_DEVICE_PROPERTY_MAX_BLOCK_Y = 11,
  /* The largest block in z. */
  CP_DEVICE_PROPERTY_MAX_BLOCK_Z = 12,
  /* The largest grid in x. */
  CP_DEVICE_PROPERTY_MAX_GRID_X = 13,
  /* The largest grid in y. */
  CP_DEVICE_PROPERTY_MAX_GRID_Y = 14,
  /* The largest grid in z. */
  CP_DEVICE_PROPERTY_MAX_GRID_Z = 15,
  /* Static and dynamic shared memory of one block. */
  CP_DEVICE_PROPERTY_MAX_SHARED_BYTES = 16,
  /* The longest cp_launch_l2_window_t; 0 without the feature. */
  CP_DEVICE_PROPERTY_MAX_L2_WINDOW_BYTES = 17,
  /* How much of the shared cache can be set aside for such windows. */
  CP_DEVICE_PROPERTY_MAX_KEPT_BYTES = 18,
  /* The highest cp_queue_priority_t; 0 without the feature. */
  CP_DEVICE_PROPERTY_MAX_QUEUE_PRIORITY = 19,
  /* Threads that one compute unit holds at once. */
  CP_DEVICE_PROPERTY_UNIT_THREADS = 20,
  /* Blocks that one compute unit holds at once; 0 if only their threads limit them. */
  CP_DEVICE_PROPERTY_UNIT_BLOCKS = 21,
  /* Shared memory of one compute unit. */
  CP_DEVICE_PROPERTY_UNIT_SHARED_BYTES = 22,
  /* Registers of 32 bits in one compute unit; 0 if unknown. */
  CP_DEVICE_PROPERTY_UNIT_REGISTERS = 23,
  /* The clock of the compute units; 0 if unknown. */
  CP_DEVICE_PROPERTY_CLOCK_KHZ = 24,
  /* The clock of its memory; 0 if unknown. */
  CP_DEVICE_PROPERTY_MEMORY_CLOCK_KHZ = 25,
  /* The width of its memory's bus; 0 if unknown. */
  CP_DEVICE_PROPERTY_MEMORY_BUS_BITS = 26,
  /* Its domain times 65536, plus its bus times 256, plus its slot; 0 if unknown. */
  CP_DEVICE_PROPERTY_PCI_ADDRESS = 27,
  /* 1 if its memory is the host's. */
  CP_DEVICE_PROPERTY_INTEGRATED = 28,
  /* 1 if the driver says that its memory corrects errors. */
  CP_DEVICE_PROPERTY_ERROR_CORRECTION = 29,
  /* Fixes the type's size. */
  CP_DEVICE_PROPERTY_FORCE_32_BITS = 0x7fffffff
} cp_device_property_t;

/* A text that describes a device. */
typedef enum cp_device_string_t {
  /* The product's name. */
  CP_DEVICE_STRING_NAME = 0,
  /* The adapter's name. */
  CP_DEVICE_STRING_ADAPTER = 1,
  /* What it builds for, such as sm_90 or host. */
  CP_DEVICE_STRING_TARGET = 2,
  /* The driver's version; empty if there is no driver. */
  CP_DEVICE_STRING_DRIVER = 3,
  /* For people, a line each on the driver and the compilers, with their versions and whether those are
   * tested. */
  CP_DEVICE_STRING_SOFTWARE = 4,
  /* Hexadecimal digits that name it in every process; empty if it has none. */
  CP_DEVICE_STRING_UUID = 5,
  /* Fixes the type's size. */
  CP_DEVICE_STRING_FORCE_32_BITS = 0x7fffffff
} cp_device_string_t;

/* Memory that a device sets aside for kernels before they run. */
typedef enum cp_limit_t {
  /* The stack of each thread. */
  CP_LIMIT_STACK_BYTES = 0,
  /* The output of printf between two waits. */
  CP_LIMIT_PRINTF_BYTES = 1,
  /* What malloc in kernels draws on. */
  CP_LIMIT_HEAP_BYTES = 2,
  /* Fixes the type's size. */
  CP_LIMIT_FORCE_32_BITS = 0x7fffffff
} cp_limit_t;

/* What a policy is attached to. */
typedef enum cp_policy_site_t {
  /* A kernel's operand or a variable, at build; or one access in source. */
  CP_POLICY_SITE_OPERAND = 0,
  /* Device memory, when it is allocated. */
  CP_POLICY_SITE_ALLOCATION = 1,
  /* A copy or a fill, of the device's own memory or the host's. */
  CP_POLICY_SITE_TRANSFER = 2,
  /* Fixes the type's size. */
  CP_POLICY_SITE_FORCE_32_BITS = 0x7fffffff
} cp_policy_site_t;

/* What an access does. */
typedef enum cp_access_kind_t {
  /* It reads. */
  CP_ACCESS_KIND_LOAD = 0,
  /* It writes. */
  CP_ACCESS_KIND_STORE = 1,
  /* It reads and writes at once. */
  CP_ACCESS_KIND_ATOMIC = 2,
  /* Fixes the type's size. */
  CP_ACCESS_KIND_FORCE_32_BITS = 0x7fffffff
} cp_access_kind_t;

/* What a policy did to one access. */
typedef enum cp_outcome_t {
  /* The access carries the policy. */
  CP_OUTCOME_APPLIED = 0,
  /* It carries the nearest thing. */
  CP_OUTCOME_APPROXIMATED = 1,
  /* It is atomic, ordered or volatile, and was left. */
  CP_OUTCOME_PRESERVED = 2,
  /* It may also be another operand's, whose policy differs. */
  CP_OUTCOME_AMBIGUOUS = 3,
  /* Its address could not be followed, and may be the operand's. */
  CP_OUTCOME_UNTRACEABLE = 4,
  /* The target has no such form of this instruction. */
  CP_OUTCOME_UNSUPPORTED = 5,
  /* Fixes the type's size. */
  CP_OUTCOME_FORCE_32_BITS = 0x7fffffff
} cp_outcome_t;

/* A policy for loads, or for stores. With none, the access stays as written. */
typedef uint32_t cp_access_flags_t;
enum {
  /* Ordinary write-back caching at every level. */
  CP_ACCESS_CACHED = 0x1,
  /* Used once, so evicted first. */
  CP_ACCESS_STREAM = 0x2,
  /* Used again, so evicted last. */
  CP_ACCESS_KEEP = 0x4,
  /* Served by the shared cache, never by the first-level one. */
  CP_ACCESS_BYPASS_L1 = 0x8,
  /* Takes no room in the shared cache. */
  CP_ACCESS_BYPASS_L2 = 0x10,
  /* A store does not wait in a cache that some reader of that memory would miss. */
  CP_ACCESS_WRITE_THROUGH = 0x20,
  /* Coherent at system scope. */
  CP_ACCESS_VOLATILE = 0x40,
  /* Take the nearest thing and report it, instead of refusing. Never weakens VOLATILE. */
  CP_ACCESS_BEST_EFFORT = 0x80,
  /* A share of an operand is kept and the rest streamed. In a report, `flags >> 16` is the percentage. */
  CP_ACCESS_KEEP_SHARE = 0x100
};

/* Where memory lives. */
typedef enum cp_memory_kind_t {
  /* On one device. */
  CP_MEMORY_KIND_DEVICE = 0,
  /* On the host, and reachable by kernels. Needs CP_FEATURE_PINNED_MEMORY. */
  CP_MEMORY_KIND_PINNED = 1,
  /* Wherever it is used; reachable by host and kernels. Needs CP_FEATURE_MANAGED_MEMORY. */
  CP_MEMORY_KIND_MANAGED = 2,
  /* The caller's, after cpMemRegister. Only in queries. */
  CP_MEMORY_KIND_REGISTERED = 3,
  /* Ordinary host memory, or unknown. Only in queries. */
  CP_MEMORY_KIND_PAGEABLE = 4,
  /* Fixes the type's size. */
  CP_MEMORY_KIND_FORCE_32_BITS = 0x7fffffff
} cp_memory_kind_t;

/* How a range of managed memory will be used. Advice never changes a result. */
typedef enum cp_advice_t {
  /* Forget earlier advice. */
  CP_ADVICE_NONE = 0,
  /* Each reader may keep a copy. */
  CP_ADVICE_READ_MOSTLY = 1,
  /* It should stay at the location. */
  CP_ADVICE_PREFERRED_LOCATION = 2,
  /* It should stay mapped for the location. */
  CP_ADVICE_ACCESSED_BY = 3,
  /* Fixes the type's size. */
  CP_ADVICE_FORCE_32_BITS = 0x7fffffff
} cp_advice_t;

/* What an allocation can do. */
typedef uint32_t cp_memory_flags_t;
enum {
  /* Device memory that cpMemExport takes. Needs CP_FEATURE_MEMORY_EXPORT. */
  CP_MEMORY_EXPORTABLE = 0x1
};

/* What an event records. */
typedef uint32_t cp_event_flags_t;
enum {
  /* The time at which it completes. Needs CP_FEATURE_EVENT_TIMING. */
  CP_EVENT_TIMED = 0x1
};

/* A form of device code. */
typedef enum cp_format_t {
  /* Tell from the contents. */
  CP_FORMAT_AUTO = 0,
  /* Source written with <cp/kernel.h>, or CUDA or HIP C++. */
  CP_FORMAT_SOURCE = 1,
  /* PTX text. */
  CP_FORMAT_PTX = 2,
  /* LLVM IR text. */
  CP_FORMAT_LLVM_IR = 3,
  /* A SPIR-V module. */
  CP_FORMAT_SPIRV = 4,
  /* OpenCL C source. */
  CP_FORMAT_OPENCL_C = 5,
  /* The backend's own binary, such as a cubin or fatbin. */
  CP_FORMAT_BINARY = 6,
  /* Builds for one or more targets, from CP_OUTPUT_BUNDLE. */
  CP_FORMAT_BUNDLE = 7,
  /* Fixes the type's size. */
  CP_FORMAT_FORCE_32_BITS = 0x7fffffff
} cp_format_t;

/* Where a variable lives. */
typedef enum cp_variable_kind_t {
  /* One instance per program and device. The host address is only its key. */
  CP_VARIABLE_KIND_DEVICE = 0,
  /* The same, in constant memory. */
  CP_VARIABLE_KIND_CONSTANT = 1,
  /* One instance that host and devices share. The host address is that of a pointer to it. */
  CP_VARIABLE_KIND_MANAGED = 2,
  /* The host's storage itself, never a copy. The image must only declare it. */
  CP_VARIABLE_KIND_HOST = 3,
  /* Fixes the type's size. */
  CP_VARIABLE_KIND_FORCE_32_BITS = 0x7fffffff
} cp_variable_kind_t;

/* How far a program is for one device. */
typedef enum cp_build_state_t {
  /* Nothing was tried. */
  CP_BUILD_STATE_NOT_BUILT = 0,
  /* Ready to link. */
  CP_BUILD_STATE_COMPILED = 1,
  /* Ready to run. */
  CP_BUILD_STATE_BUILT = 2,
  /* Nothing that was tried succeeded. */
  CP_BUILD_STATE_FAILED = 3,
  /* Fixes the type's size. */
  CP_BUILD_STATE_FORCE_32_BITS = 0x7fffffff
} cp_build_state_t;

/* Something that a build gives. */
typedef enum cp_output_t {
  /* The backend's own binary. */
  CP_OUTPUT_BINARY = 0,
  /* The binary with its IR and report. Bundles joined end to end are one bundle. */
  CP_OUTPUT_BUNDLE = 1,
  /* The PTX, LLVM IR or SPIR-V after policies. */
  CP_OUTPUT_LOWERED = 2,
  /* The machine's disassembly. */
  CP_OUTPUT_ASSEMBLY = 3,
  /* The policy report as text, also of a refused build. */
  CP_OUTPUT_REPORT = 4,
  /* The policy lines that were passed over. */
  CP_OUTPUT_UNMATCHED_POLICIES = 5,
  /* Fixes the type's size. */
  CP_OUTPUT_FORCE_32_BITS = 0x7fffffff
} cp_output_t;

/* How to build. */
typedef uint32_t cp_build_flags_t;
enum {
  /* Do not read CP_POLICY_FILE. */
  CP_BUILD_IGNORE_POLICY_ENVIRONMENT = 0x1,
  /* Neither read nor write the disk cache. */
  CP_BUILD_NO_CACHE = 0x2,
  /* Run no compiler. Fail with NOT_FOUND unless the build is in the disk cache, ready in a bundle or already
   * in place. */
  CP_BUILD_CACHE_ONLY = 0x4
};

/* A number that describes a kernel on a device. */
typedef enum cp_kernel_property_t {
  /* The largest block that it can run with. */
  CP_KERNEL_PROPERTY_MAX_BLOCK_THREADS = 0,
  /* Shared memory that it declares. */
  CP_KERNEL_PROPERTY_STATIC_SHARED_BYTES = 1,
  /* Shared memory that a launch can add. */
  CP_KERNEL_PROPERTY_MAX_DYNAMIC_SHARED_BYTES = 2,
  /* Per thread; 0 where the device does not allot them. */
  CP_KERNEL_PROPERTY_REGISTERS = 3,
  /* Stack and spills per thread; 0 where the device does not allot them. */
  CP_KERNEL_PROPERTY_LOCAL_BYTES = 4,
  /* Fixes the type's size. */
  CP_KERNEL_PROPERTY_FORCE_32_BITS = 0x7fffffff
} cp_kernel_property_t;

/* How to launch. */
typedef uint32_t cp_launch_flags_t;
enum {
  /* All blocks run at once, so they may wait for each other. Needs CP_FEATURE_COOPERATIVE_LAUNCH. */
  CP_LAUNCH_COOPERATIVE = 0x1,
  /* It may start once the queue's previous kernel signals so. Needs CP_FEATURE_DEPENDENT_LAUNCH. */
  CP_LAUNCH_DEPENDENT = 0x2
};

/* How kernels reach a variable. */
typedef enum cp_mechanism_t {
  /* Its storage is part of the loaded binary. */
  CP_MECHANISM_MODULE = 0,
  /* Its address was patched into the code at load. */
  CP_MECHANISM_RELOCATION = 1,
  /* The code reads its address from a slot that was filled at load. */
  CP_MECHANISM_POINTER_SLOT = 2,
  /* Fixes the type's size. */
  CP_MECHANISM_FORCE_32_BITS = 0x7fffffff
} cp_mechanism_t;

typedef struct cp_extension_t cp_extension_t;
typedef struct cp_adapter_info_t cp_adapter_info_t;
typedef struct cp_report_entry_t cp_report_entry_t;
typedef struct cp_operand_info_t cp_operand_info_t;
typedef struct cp_launch_range_t cp_launch_range_t;
typedef struct cp_policy_selection_t cp_policy_selection_t;
typedef struct cp_memory_desc_t cp_memory_desc_t;
typedef struct cp_memory_info_t cp_memory_info_t;
typedef struct cp_queue_desc_t cp_queue_desc_t;
typedef struct cp_queue_priority_t cp_queue_priority_t;
typedef struct cp_copy_2d_desc_t cp_copy_2d_desc_t;
typedef struct cp_fill_2d_desc_t cp_fill_2d_desc_t;
typedef struct cp_image_desc_t cp_image_desc_t;
typedef struct cp_variable_desc_t cp_variable_desc_t;
typedef struct cp_policy_file_t cp_policy_file_t;
typedef struct cp_variant_t cp_variant_t;
typedef struct cp_build_desc_t cp_build_desc_t;
typedef struct cp_constant_t cp_constant_t;
typedef struct cp_build_specialization_t cp_build_specialization_t;
typedef struct cp_build_info_t cp_build_info_t;
typedef struct cp_dim3_t cp_dim3_t;
typedef struct cp_launch_desc_t cp_launch_desc_t;
typedef struct cp_launch_cluster_t cp_launch_cluster_t;
typedef struct cp_launch_l2_window_t cp_launch_l2_window_t;
typedef struct cp_launch_offset_t cp_launch_offset_t;
typedef struct cp_parameter_info_t cp_parameter_info_t;
typedef struct cp_kernel_info_t cp_kernel_info_t;
typedef struct cp_variable_info_t cp_variable_info_t;
typedef struct cp_cache_info_t cp_cache_info_t;
typedef struct cp_pool_info_t cp_pool_info_t;
typedef struct cp_graph_info_t cp_graph_info_t;
typedef struct cp_peer_info_t cp_peer_info_t;
typedef struct cp_import_desc_t cp_import_desc_t;

/* RESULTS AND ERRORS
 *
 * Every call returns a cp_result_t, and a failure leaves a message for the calling thread. A request is
 * honoured or refused with CP_RESULT_ERROR_UNSUPPORTED, never dropped.
 *
 * Any thread may make any call. A zero-initialised descriptor means the default, and extensions chain onto
 * its `next`. Arrays and strings that libcp returns are its own, and live as long as the object that was
 * asked. A counted handle that a call returns must be released. */

/* How every extension begins. */
struct cp_extension_t {
  const void* next;
  cp_extension_type_t type;
};

/* The message of this thread's last failure, valid until its next one. Empty if there was none. */
CP_API cp_result_t cpGetLastError(const char** message);

/* The name of an enum's value, or of one flag.
 *
 * type: Such as "cp_result_t".
 *
 * name: Such as "CP_RESULT_SUCCESS". NOT_FOUND if the type has no such value. */
CP_API cp_result_t cpGetEnumName(const char* type, uint32_t value, const char** name);

/* The loader's version, as "major.minor.patch". */
CP_API cp_result_t cpGetVersion(const char** version);

/* ADAPTERS
 *
 * An adapter is one backend. The loader finds libcp_adapter_NAME.so on CP_ADAPTER_PATH and beside itself,
 * and CP_ADAPTER selects among them. An unselected adapter is never loaded. */

/* An adapter's state. */
struct cp_adapter_info_t {
  const char* name;
  const char* path;
  cp_adapter_state_t state;
  /* Why it is not ready; if it is, why it left devices out, or empty. */
  const char* reason;
  /* The devices that CP_ADAPTER selects. */
  uint32_t device_count;
  const cp_device_handle_t* devices;
};

/* Every adapter that was found, selected or not. This loads none of them. */
CP_API cp_result_t cpListAdapters(uint32_t* count, const cp_adapter_handle_t** adapters);

/* Starts the adapter if it is selected, and tells what came of that. */
CP_API cp_result_t cpAdapterGetInfo(cp_adapter_handle_t adapter, cp_adapter_info_t* info);

/* DEVICES
 *
 * What a device's features and policies do not advertise returns UNSUPPORTED. An offline device stands for
 * a target: it builds and reports with no hardware, and refuses to run. */

/* The devices that CP_ADAPTER selects, in its order; with it unset, GPUs first and the host last. Fails if
 * an adapter or device that it names is missing, or if there is no device at all. */
CP_API cp_result_t cpListDevices(uint32_t* count, const cp_device_handle_t** devices);

/* The offline device for a target, from the first selected adapter that knows it. No driver is started.
 *
 * target: Such as sm_90, sm_90a or host. */
CP_API cp_result_t cpGetOfflineDevice(const char* target, cp_device_handle_t* device);

/* A number that describes the device. */
CP_API cp_result_t cpDeviceGetProperty(cp_device_handle_t device, cp_device_property_t property,
    uint64_t* value);

/* A text that describes the device. */
CP_API cp_result_t cpDeviceGetString(cp_device_handle_t device, cp_device_string_t string,
    const char** value);

/* Whether the device has a feature. */
CP_API cp_result_t cpDeviceHasFeature(cp_device_handle_t device, cp_feature_t feature, bool* present);

/* The driver's own device, a CUdevice on cuda. Needs CP_FEATURE_NATIVE_HANDLES. */
CP_API cp_result_t cpDeviceGetNative(cp_device_handle_t device, uint64_t* native);

/* CONTEXTS
 *
 * A context is a list of one adapter's devices, and owns their memory. Its features are those that all its
 * devices have. On cuda it uses the primary contexts, and no call changes the caller's current one. */

/* Makes a context of distinct devices of one adapter, all real or all offline. */
CP_API cp_result_t cpContextCreate(uint32_t device_count, const cp_device_handle_t* devices,
    cp_context_handle_t* context);

/* Adds a reference. */
CP_API cp_result_t cpContextRetain(cp_context_handle_t context);

/* Drops a reference. The context's end frees the memory that it still holds. */
CP_API cp_result_t cpContextRelease(cp_context_handle_t context);

/* The context's devices, in the order given. */
CP_API cp_result_t cpContextListDevices(cp_context_handle_t context, uint32_t* count,
    const cp_device_handle_t** devices);

/* The driver's own context for one device, a CUcontext on cuda. Needs CP_FEATURE_NATIVE_HANDLES. */
CP_API cp_result_t cpContextGetNative(cp_context_handle_t context, cp_device_handle_t device, void** native);

/* Makes a context over the driver's own, primary or not. The caller keeps that one alive meanwhile. Needs
 * CP_FEATURE_NATIVE_HANDLES. */
CP_API cp_result_t cpContextImportNative(cp_device_handle_t device, void* native,
    cp_context_handle_t* context);

/* How much a device sets aside. It is UINT64_MAX where no amount is fixed in advance. Needs
 * CP_FEATURE_EXECUTION. */
CP_API cp_result_t cpContextGetLimit(cp_context_handle_t context, cp_device_handle_t device, cp_limit_t limit,
    uint64_t* value);

/* Makes a limit at least `value`, or returns UNSUPPORTED if the device cannot. Call it before the first
 * kernel that uses that memory. On cuda and hip it holds for the whole process. Needs
 * CP_FEATURE_EXECUTION. */
CP_API cp_result_t cpContextSetLimit(cp_context_handle_t context, cp_device_handle_t device, cp_limit_t limit,
    uint64_t value);

/* POLICIES
 *
 * A policy states how an access should use the caches. Builds take policies as text, such as
 * "gemm:1=stream"; docs/policies.md has the syntax. */

/* One access that a policy reached, or may have. */
struct cp_report_entry_t {
  /* Its symbol. */
  const char* kernel;
  /* Empty for the kernel itself. */
  const char* variant;
  /* Its path; `<source>` for an access that carries its policy in source. */
  const char* operand;
  cp_access_kind_t kind;
  cp_outcome_t outcome;
  cp_access_flags_t requested;
  cp_access_flags_t applied;
  /* The unit and line of the code that was lowered. */
  const char* location;
  /* The instruction as written. */
  const char* before;
  /* What it became; empty if it was left. */
  const char* after;
  /* Why it was left or approximated. */
  const char* reason;
};

/* Something that a policy can name. */
struct cp_operand_info_t {
  /* Its symbol. */
  const char* kernel;
  /* By position, such as "1", "0+16" or "2[]"; or "@name" for a variable. */
  const char* path;
  /* The same path by the parameter's name; empty if the input has no names. */
  const char* name;
  uint32_t loads;
  uint32_t stores;
  uint32_t atomics;
  /* How many of those may be another operand's, or could not be traced. */
  uint32_t uncertain;
};

/* The launches of a kernel that run a clone of it, since some policy lines hold only for them. */
struct cp_launch_range_t {
  /* The symbol of the kernel, or of its variant. */
  const char* kernel;
  uint64_t min_blocks;
  /* Inclusive; UINT64_MAX if there is no upper bound. */
  uint64_t max_blocks;
  /* The clone's, which is in the same binary. */
  const char* symbol;
};

/* The policy lines that hold for a launch. */
struct cp_policy_selection_t {
  /* One a line, without their ranges. Valid until this thread asks again. */
  const char* policies;
  /* The same lines hold for every launch from this size to `max_blocks`. */
  uint64_t min_blocks;
  /* Inclusive; UINT64_MAX if there is no upper bound. */
  uint64_t max_blocks;
};

/* The flags that the device honours at a site. */
CP_API cp_result_t cpDeviceGetPolicies(cp_device_handle_t device, cp_policy_site_t site,
    cp_access_flags_t* loads, cp_access_flags_t* stores);

/* What the policies did in the device's last build, also if it was refused. Needs
 * CP_FEATURE_OPERAND_POLICIES. */
CP_API cp_result_t cpProgramListReport(cp_program_handle_t program, cp_device_handle_t device,
    uint32_t* count, const cp_report_entry_t** entries);

/* Every operand and variable that a policy can name. A binary has none. Needs CP_FEATURE_OPERAND_POLICIES. */
CP_API cp_result_t cpProgramListOperands(cp_program_handle_t program, cp_device_handle_t device,
    uint32_t* count, const cp_operand_info_t** operands);

/* Which code to run for which launches, for a caller that launches the build's binary itself;
 * cpEnqueueLaunch needs no help. One kernel's ranges are disjoint and rising. The list is valid until this
 * thread asks again. Needs CP_FEATURE_REFLECTION. */
CP_API cp_result_t cpProgramListLaunchRanges(cp_program_handle_t program, cp_device_handle_t device,
    uint32_t* count, const cp_launch_range_t** ranges);

/* The lines of a policy text that hold for a launch of some size.
 *
 * name: For messages.
 *
 * blocks: The product of the grid's three sizes. */
CP_API cp_result_t cpSelectPolicies(const char* text, const char* name, uint64_t blocks,
    cp_policy_selection_t* selection);

/* Makes ordinary again what `keep` and L2 windows left in the device's shared cache, where it outlasts its
 * kernel. That work must have finished. Needs CP_FEATURE_L2_WINDOW. */
CP_API cp_result_t cpContextResetKeptLines(cp_context_handle_t context, cp_device_handle_t device);

/* MEMORY
 *
 * Memory is plain pointers, aligned to 256 bytes. Pointers from the driver or another library may be
 * passed wherever libcp's own may. Ranges that start in memory that the context knows are checked against
 * its end. */

/* How to allocate. */
struct cp_memory_desc_t {
  /* An extension, or NULL. */
  const void* next;
  cp_memory_kind_t kind;
  /* For device memory. NULL is the context's first. */
  cp_device_handle_t device;
  /* For every load and store of device memory. Needs CP_FEATURE_ALLOCATION_POLICIES. */
  cp_access_flags_t policy;
  cp_memory_flags_t flags;
};

/* What a pointer points into. */
struct cp_memory_info_t {
  cp_memory_kind_t kind;
  /* Optional. For device memory of one of the context's devices. */
  cp_device_handle_t device;
  /* The allocation's start; NULL for pageable memory. */
  void* base;
  size_t size;
};

/* Allocates uninitialised memory. Zero bytes give NULL. Needs CP_FEATURE_EXECUTION.
 *
 * desc: Optional. */
CP_API cp_result_t cpMemAlloc(cp_context_handle_t context, size_t size, const cp_memory_desc_t* desc,
    void** pointer);

/* Frees an allocation once the context's work so far has ended. For an imported one it waits. Needs
 * CP_FEATURE_EXECUTION.
 *
 * pointer: Optional. */
CP_API cp_result_t cpMemFree(cp_context_handle_t context, void* pointer);

/* Describes any address, also one inside an allocation. Needs CP_FEATURE_EXECUTION.
 *
 * pointer: Optional. */
CP_API cp_result_t cpMemGetInfo(cp_context_handle_t context, const void* pointer, cp_memory_info_t* info);

/* Lets kernels reach a range of the caller's host memory, at the same address. Ranges may not overlap.
 * Needs CP_FEATURE_HOST_REGISTRATION. */
CP_API cp_result_t cpMemRegister(cp_context_handle_t context, void* pointer, size_t size);

/* Waits for the context's work so far, and undoes cpMemRegister. Needs CP_FEATURE_HOST_REGISTRATION. */
CP_API cp_result_t cpMemUnregister(cp_context_handle_t context, void* pointer);

/* Advises on a range of managed memory. Needs CP_FEATURE_MEMORY_ADVICE.
 *
 * location: NULL is the host. */
CP_API cp_result_t cpMemAdvise(cp_context_handle_t context, const void* pointer, size_t size,
    cp_advice_t advice, cp_device_handle_t location);

/* Makes a range of the driver's memory known to the context, for queries and bounds checks. It stays the
 * caller's: cpMemFree waits for the context's work, and forgets it. Needs CP_FEATURE_NATIVE_HANDLES.
 *
 * native: A CUdeviceptr on cuda. */
CP_API cp_result_t cpMemImportNative(cp_context_handle_t context, uint64_t native, size_t size,
    void** pointer);

/* The driver's own address for memory that kernels can reach. Needs CP_FEATURE_NATIVE_HANDLES. */
CP_API cp_result_t cpMemGetNative(cp_context_handle_t context, const void* pointer, uint64_t* native);

/* QUEUES
 *
 * A queue runs its commands in order on one device; the calls return before the work is done. Memory that
 * a command uses, pageable memory too, must stay valid until it ends. A copy or fill of pageable memory
 * keeps its place in the order, but its call may block until then. A command of zero size succeeds and
 * does nothing. A call that fails in the driver or for want of memory may have enqueued a part of its
 * work, so it waits for the queue before it returns. What it was given may then be freed. */

/* A function that a queue calls. Of libcp it may call only cpMemFree, retains and releases. */
typedef void (*cp_host_function_t)(void* data);

/* How to make a queue. */
struct cp_queue_desc_t {
  /* An extension, or NULL. */
  const void* next;
  /* NULL is the context's first. */
  cp_device_handle_t device;
};

/* Where the work of several queues is ready, the device starts that of the higher priority first. Needs
 * CP_FEATURE_QUEUE_PRIORITIES. */
struct cp_queue_priority_t {
  /* An extension, or NULL. */
  const void* next;
  /* CP_EXTENSION_QUEUE_PRIORITY. */
  cp_extension_type_t type;
  /* From 0, which other queues have, to CP_DEVICE_PROPERTY_MAX_QUEUE_PRIORITY. */
  uint32_t priority;
};

/* A copy of `height` rows of `width` bytes. A pitch is the distance between rows; 0 means `width`. */
struct cp_copy_2d_desc_t {
  /* An extension, or NULL. */
  const void* next;
  /* Optional. */
  void* destination;
  size_t destination_pitch;
  /* Optional. */
  const void* source;
  size_t source_pitch;
  size_t width;
  size_t height;
};

/* A fill of `height` rows of `width` bytes. Each row starts the pattern anew. */
struct cp_fill_2d_desc_t {
  /* An extension, or NULL. */
  const void* next;
  /* Optional. */
  void* destination;
  /* 0 means `width`. */
  size_t pitch;
  const void* pattern;
  size_t pattern_size;
  size_t width;
  size_t height;
};

/* Makes a queue. It does not synchronise with the driver's default stream. Needs CP_FEATURE_EXECUTION.
 *
 * desc: Optional. */
CP_API cp_result_t cpQueueCreate(cp_context_handle_t context, const cp_queue_desc_t* desc,
    cp_queue_handle_t* queue);

/* Adds a reference. */
CP_API cp_result_t cpQueueRetain(cp_queue_handle_t queue);

/* Drops a reference. The last one waits for the queue's work, unless the queue was imported. */
CP_API cp_result_t cpQueueRelease(cp_queue_handle_t queue);

/* Waits for everything enqueued so far. */
CP_API cp_result_t cpQueueWait(cp_queue_handle_t queue);

/* Whether everything enqueued so far has ended. */
CP_API cp_result_t cpQueueIsDone(cp_queue_handle_t queue, bool* done);

/* The driver's own queue, a CUstream on cuda. Needs CP_FEATURE_NATIVE_HANDLES. */
CP_API cp_result_t cpQueueGetNative(cp_queue_handle_t queue, void** native);

/* Makes a queue over the driver's own. The caller keeps that one alive meanwhile. Needs
 * CP_FEATURE_NATIVE_HANDLES.
 *
 * native: NULL is the default stream. */
CP_API cp_result_t cpQueueImportNative(cp_context_handle_t context, cp_device_handle_t device, void* native,
    cp_queue_handle_t* queue);

/* Copies between any two ranges that do not overlap. */
CP_API cp_result_t cpEnqueueCopy(cp_queue_handle_t queue, void* destination, const void* source, size_t size);

/* Repeats a pattern of 1 to 256 bytes, which is copied before the call returns. Any alignment will do.
 *
 * size: A multiple of the pattern's size. */
CP_API cp_result_t cpEnqueueFill(cp_queue_handle_t queue, void* destination, const void* pattern,
    size_t pattern_size, size_t size);

/* Copies rows. Needs CP_FEATURE_TRANSFER_2D. */
CP_API cp_result_t cpEnqueueCopy2D(cp_queue_handle_t queue, const cp_copy_2d_desc_t* desc);

/* Fills rows. Needs CP_FEATURE_TRANSFER_2D. */
CP_API cp_result_t cpEnqueueFill2D(cp_queue_handle_t queue, const cp_fill_2d_desc_t* desc);

/* Moves a range of managed memory ahead of its use. Needs CP_FEATURE_MEMORY_ADVICE.
 *
 * location: NULL is the host. */
CP_API cp_result_t cpEnqueuePrefetch(cp_queue_handle_t queue, const void* pointer, size_t size,
    cp_device_handle_t location);

/* Calls a function on another thread, after the earlier commands and before the later ones. Needs
 * CP_FEATURE_HOST_FUNCTIONS.
 *
 * data: Optional. */
CP_API cp_result_t cpEnqueueHostFunction(cp_queue_handle_t queue, cp_host_function_t function, void* data);

/* EVENTS
 *
 * An event marks one point of one queue, once. Commands make no event unless one is asked for. */

/* Makes an event that completes when everything enqueued so far has. */
CP_API cp_result_t cpEnqueueRecordEvent(cp_queue_handle_t queue, cp_event_flags_t flags,
    cp_event_handle_t* event);

/* Holds back the queue's later commands until an event of the same context completes. */
CP_API cp_result_t cpEnqueueWaitEvent(cp_queue_handle_t queue, cp_event_handle_t event);

/* Adds a reference. */
CP_API cp_result_t cpEventRetain(cp_event_handle_t event);

/* Drops a reference. */
CP_API cp_result_t cpEventRelease(cp_event_handle_t event);

/* Waits until the event completes. */
CP_API cp_result_t cpEventWait(cp_event_handle_t event);

/* Whether the event has completed. */
CP_API cp_result_t cpEventIsDone(cp_event_handle_t event, bool* done);

/* The time between two timed events of one device. NOT_READY until both have completed. Needs
 * CP_FEATURE_EVENT_TIMING. */
CP_API cp_result_t cpEventGetElapsed(cp_event_handle_t start, cp_event_handle_t end, double* seconds);

/* The driver's own event, a CUevent on cuda. It is valid until the event's last release. Needs
 * CP_FEATURE_NATIVE_HANDLES. */
CP_API cp_result_t cpEventGetNative(cp_event_handle_t event, void** native);

/* Makes an event over the driver's own. The caller keeps that one alive meanwhile. Needs
 * CP_FEATURE_NATIVE_HANDLES.
 *
 * flags: What the native event records. */
CP_API cp_result_t cpEventImportNative(cp_context_handle_t context, cp_device_handle_t device, void* native,
    cp_event_flags_t flags, cp_event_handle_t* event);

/* IMAGES
 *
 * An image is device code with its registered variables and kernels. It needs no context, so a static
 * constructor can make one without starting a driver. A program sees the registrations made before it was
 * created. */

/* Where an image's code comes from. It is copied. */
struct cp_image_desc_t {
  /* An extension, or NULL. */
  const void* next;
  /* The file to read if `data` is NULL; otherwise a name for messages. */
  const char* path;
  /* Optional. */
  const void* data;
  /* 0 means that `data` is text that ends with a NUL. */
  size_t size;
  cp_format_t format;
};

/* A variable's registration. */
struct cp_variable_desc_t {
  /* An extension, or NULL. */
  const void* next;
  /* The device symbol, mangled or demangled. */
  const char* name;
  cp_variable_kind_t kind;
  void* host_address;
  size_t size;
  /* Optional. Only for a managed one, which is otherwise zero. It is copied. */
  const void* initial_value;
};

/* Makes an image. */
CP_API cp_result_t cpImageCreate(const cp_image_desc_t* desc, cp_image_handle_t* image);

/* Adds a reference. */
CP_API cp_result_t cpImageRetain(cp_image_handle_t image);

/* Drops a reference. The last one unregisters the image's host addresses, as a library must before it is
 * unloaded. Programs made from the image keep working. */
CP_API cp_result_t cpImageRelease(cp_image_handle_t image);

/* Ties a device symbol to a host address. Other images may register the same address with the same name,
 * kind and size; any other overlap is an error. */
CP_API cp_result_t cpImageRegisterVariable(cp_image_handle_t image, const cp_variable_desc_t* desc);

/* Ties a kernel to a host address, such as that of its stub. */
CP_API cp_result_t cpImageRegisterKernel(cp_image_handle_t image, const char* name, const void* host_address);

/* Allocates the image's managed variables in a context and fills their host pointers, once and with no
 * program. A build does this for those that it needs. The storage lasts while an image or program that
 * registers it does. */
CP_API cp_result_t cpImageInitManaged(cp_image_handle_t image, cp_context_handle_t context);

/* The earliest live image that registered a kernel at this host address, or a variable around it. */
CP_API cp_result_t cpGetImageAt(const void* host_address, cp_image_handle_t* image);

/* PROGRAMS
 *
 * A program is images built for devices of a context. Each device has its own options, policies, state,
 * log, binary and variables; docs/programs.md has the rules. */

/* A policy file. Its lines for kernels that the program lacks are passed over. */
struct cp_policy_file_t {
  /* The file to read if `text` is NULL; otherwise a name for messages. */
  const char* path;
  /* Optional. */
  const char* text;
};

/* A clone of each kernel that these policies name, with them laid over the build's own. */
struct cp_variant_t {
  /* A C identifier. */
  const char* name;
  uint32_t policy_count;
  const char* const* policies;
};

/* What to build for a list of devices. */
struct cp_build_desc_t {
  /* An extension, or NULL. */
  const void* next;
  /* 0 means all of the context's. Needs CP_FEATURE_DEVICE_LISTS. */
  uint32_t device_count;
  const cp_device_handle_t* devices;
  uint32_t option_count;
  /* One argument each, such as "-DN=4". */
  const char* const* options;
  /* Needs CP_FEATURE_OPERAND_POLICIES. */
  uint32_t policy_count;
  const char* const* policies;
  /* Needs CP_FEATURE_OPERAND_POLICIES. */
  uint32_t policy_file_count;
  const cp_policy_file_t* policy_files;
  /* Needs CP_FEATURE_VARIANTS. */
  uint32_t variant_count;
  const cp_variant_t* variants;
  cp_build_flags_t flags;
};

/* The value of one specialization constant. */
struct cp_constant_t {
  /* Its SpecId in SPIR-V, or the id given to cp_specialization_constant in source. */
  uint32_t id;
  const void* value;
  /* That of its type; 1 for a bool. */
  size_t size;
};

/* Gives specialization constants their values; the others keep their defaults. An id that the program
 * lacks is an error. A link's values replace those of the compile, or of the bundle. Needs
 * CP_FEATURE_SPECIALIZATION. */
struct cp_build_specialization_t {
  /* An extension, or NULL. */
  const void* next;
  /* CP_EXTENSION_BUILD_SPECIALIZATION. */
  cp_extension_type_t type;
  uint32_t constant_count;
  const cp_constant_t* constants;
};

/* A program's state for one device. */
struct cp_build_info_t {
  cp_build_state_t state;
  /* Of the last attempt. A failed one leaves an earlier build in place. */
  cp_result_t result;
  /* Of the last attempt. */
  const char* log;
  /* The exact target of the build in place, such as sm_90a. */
  const char* target;
  uint32_t option_count;
  /* Of the build in place, or else of the last attempt. */
  const char* const* options;
  /* The build in place came from the disk cache. */
  bool cached;
};

/* Makes a program of one image, or of several that will be linked. */
CP_API cp_result_t cpProgramCreate(cp_context_handle_t context, uint32_t image_count,
    const cp_image_handle_t* images, cp_program_handle_t* program);

/* Makes a program of other programs' images, whose compiled code cpProgramLink will link. Needs
 * CP_FEATURE_LINKING. */
CP_API cp_result_t cpProgramCombine(cp_context_handle_t context, uint32_t part_count,
    const cp_program_handle_t* parts, cp_program_handle_t* program);

/* Adds a reference. */
CP_API cp_result_t cpProgramRetain(cp_program_handle_t program);

/* Drops a reference. Enqueued kernels still run; with host variables, the last one waits for them. */
CP_API cp_result_t cpProgramRelease(cp_program_handle_t program);

/* Compiles and links, with one descriptor for each group of devices; none builds all with the defaults.
 * Every device is tried, and the first failure is returned. */
CP_API cp_result_t cpProgramBuild(cp_program_handle_t program, uint32_t desc_count,
    const cp_build_desc_t* descs);

/* Compiles without linking. The policies take effect at the link, beside its own. Needs
 * CP_FEATURE_LINKING. */
CP_API cp_result_t cpProgramCompile(cp_program_handle_t program, uint32_t desc_count,
    const cp_build_desc_t* descs);

/* Links what cpProgramCompile made of this program, or of its parts. Needs CP_FEATURE_LINKING. */
CP_API cp_result_t cpProgramLink(cp_program_handle_t program, uint32_t desc_count,
    const cp_build_desc_t* descs);

/* The program's state for a device. Needs CP_FEATURE_REFLECTION. */
CP_API cp_result_t cpProgramGetBuildInfo(cp_program_handle_t program, cp_device_handle_t device,
    cp_build_info_t* info);

/* Something that the device's build gave. A NUL follows it, which `size` does not count. Needs
 * CP_FEATURE_REFLECTION. */
CP_API cp_result_t cpProgramGetOutput(cp_program_handle_t program, cp_device_handle_t device,
    cp_output_t output, const void** data, size_t* size);

/* KERNELS
 *
 * A kernel stands for one name on all of a program's devices. Launches keep no state in it, so threads can
 * share it. */

/* A size in three dimensions. Unused ones are 1. */
struct cp_dim3_t {
  uint32_t x;
  uint32_t y;
  uint32_t z;
};

/* One launch. The arguments' values are copied before the call returns. */
struct cp_launch_desc_t {
  /* An extension, or NULL. */
  const void* next;
  /* In blocks. With a zero in it, nothing runs. */
  cp_dim3_t grid;
  /* In threads. */
  cp_dim3_t block;
  /* Dynamic shared memory. libcp raises the kernel's limit as needed. */
  uint32_t shared_bytes;
  cp_launch_flags_t flags;
  uint32_t argument_count;
  /* A pointer to each value. For a parameter that points to shared memory it is NULL, and `argument_sizes`
   * has the number of bytes; that needs CP_FEATURE_LOCAL_ARGUMENTS. */
  const void* const* arguments;
  /* Optional. If given, checked against the kernel's. */
  const size_t* argument_sizes;
};

/* Groups a launch's blocks into clusters. Needs CP_FEATURE_CLUSTER_LAUNCH. */
struct cp_launch_cluster_t {
  /* An extension, or NULL. */
  const void* next;
  /* CP_EXTENSION_LAUNCH_CLUSTER. */
  cp_extension_type_t type;
  /* In blocks. It must divide the grid. */
  cp_dim3_t size;
};

/* Makes a launch's accesses to one range persist in the shared cache. It needs no PTX. libcp sets aside
 * cache for the largest window so far, up to the device's limit, until the context ends. Needs
 * CP_FEATURE_L2_WINDOW. */
struct cp_launch_l2_window_t {
  /* An extension, or NULL. */
  const void* next;
  /* CP_EXTENSION_LAUNCH_L2_WINDOW. */
  cp_extension_type_t type;
  const void* pointer;
  size_t size;
};

/* The global index of a launch's first thread. Indices of blocks, and within them, still start at zero.
 * Needs CP_FEATURE_GLOBAL_OFFSET. */
struct cp_launch_offset_t {
  /* An extension, or NULL. */
  const void* next;
  /* CP_EXTENSION_LAUNCH_OFFSET. */
  cp_extension_type_t type;
  uint64_t x;
  uint64_t y;
  uint64_t z;
};

/* A kernel's parameter. */
struct cp_parameter_info_t {
  /* Empty if the input has no names. */
  const char* name;
  /* 0 for a pointer to shared memory, whose size each launch gives. */
  size_t size;
};

/* A kernel of a build. */
struct cp_kernel_info_t {
  const char* symbol;
  /* Demangled, without its parameters. */
  const char* name;
  /* Empty for the kernel itself. */
  const char* variant;
  uint32_t parameter_count;
  const cp_parameter_info_t* parameters;
};

/* The kernels and variants of the device's build. Needs CP_FEATURE_REFLECTION. */
CP_API cp_result_t cpProgramListKernels(cp_program_handle_t program, cp_device_handle_t device,
    uint32_t* count, const cp_kernel_info_t** kernels);

/* Finds a kernel in a program that is built for at least one device.
 *
 * name: Its symbol, or a demangled name that only one kernel has. */
CP_API cp_result_t cpProgramGetKernel(cp_program_handle_t program, const char* name,
    cp_kernel_handle_t* kernel);

/* The entry of cpProgramListKernels that a name stands for, by the rule of cpProgramGetKernel. Needs
 * CP_FEATURE_REFLECTION. */
CP_API cp_result_t cpProgramDescribeKernel(cp_program_handle_t program, cp_device_handle_t device,
    const char* name, cp_kernel_info_t* info);

/* Finds a kernel by the host address that it was registered with. Needs CP_FEATURE_VARIABLES. */
CP_API cp_result_t cpProgramGetKernelAt(cp_program_handle_t program, const void* host_address,
    cp_kernel_handle_t* kernel);

/* Finds a variant that the build declared. Launching it compiles nothing. Needs CP_FEATURE_VARIANTS. */
CP_API cp_result_t cpKernelGetVariant(cp_kernel_handle_t kernel, const char* name,
    cp_kernel_handle_t* variant);

/* Adds a reference. */
CP_API cp_result_t cpKernelRetain(cp_kernel_handle_t kernel);

/* Drops a reference. */
CP_API cp_result_t cpKernelRelease(cp_kernel_handle_t kernel);

/* The kernel's entry of cpProgramListKernels, with its parameters. Needs CP_FEATURE_REFLECTION. */
CP_API cp_result_t cpKernelGetInfo(cp_kernel_handle_t kernel, cp_device_handle_t device,
    cp_kernel_info_t* info);

/* A number that describes the kernel on a device. Needs CP_FEATURE_OCCUPANCY. */
CP_API cp_result_t cpKernelGetProperty(cp_kernel_handle_t kernel, cp_device_handle_t device,
    cp_kernel_property_t property, uint64_t* value);

/* How many blocks of a size run at once on one compute unit; 0 if such a block does not fit. Needs
 * CP_FEATURE_OCCUPANCY. */
CP_API cp_result_t cpKernelGetOccupancy(cp_kernel_handle_t kernel, cp_device_handle_t device,
    uint32_t block_threads, uint32_t shared_bytes, uint32_t* blocks);

/* The block size with the highest occupancy. Needs CP_FEATURE_OCCUPANCY. */
CP_API cp_result_t cpKernelSuggestBlockSize(cp_kernel_handle_t kernel, cp_device_handle_t device,
    uint32_t shared_bytes, uint32_t* block_threads);

/* Runs a kernel on the queue's device. */
CP_API cp_result_t cpEnqueueLaunch(cp_queue_handle_t queue, cp_kernel_handle_t kernel,
    const cp_launch_desc_t* desc);

/* VARIABLES
 *
 * The caller says where a variable lives when it registers it, and the backend picks the mechanism. A
 * variable that nobody registered is found by name. */

/* A variable on one device. */
struct cp_variable_info_t {
  const char* symbol;
  /* Demangled. */
  const char* name;
  cp_variable_kind_t kind;
  cp_mechanism_t mechanism;
  /* A host variable's is REGISTERED or PAGEABLE. */
  cp_memory_kind_t memory;
  /* It is another program's. On an offline device, it is only declared, and would have to be. */
  bool imported;
  size_t size;
  /* What kernels use, until a different build replaces this one. NULL on an offline device. */
  void* address;
  /* As registered, or NULL. */
  void* host_address;
};

/* The variables of the device's build. Needs CP_FEATURE_REFLECTION. */
CP_API cp_result_t cpProgramListVariables(cp_program_handle_t program, cp_device_handle_t device,
    uint32_t* count, const cp_variable_info_t** variables);

/* Lets later builds of `program` take the variables that it only declares from `provider`, with the values
 * that they have. `provider` must by then be built for the same devices, and is kept alive. Needs
 * CP_FEATURE_VARIABLE_IMPORT. */
CP_API cp_result_t cpProgramImportVariables(cp_program_handle_t program, cp_program_handle_t provider);

/* Finds a variable in a program that is built for at least one device. Needs CP_FEATURE_VARIABLES.
 *
 * name: Mangled or demangled. */
CP_API cp_result_t cpProgramGetVariable(cp_program_handle_t program, const char* name,
    cp_variable_handle_t* variable);

/* Finds a variable by any host address inside it; a managed one by its pointer's address or its storage.
 * Needs CP_FEATURE_VARIABLES.
 *
 * offset: Optional. Of the address in the variable. */
CP_API cp_result_t cpProgramGetVariableAt(cp_program_handle_t program, const void* host_address,
    cp_variable_handle_t* variable, size_t* offset);

/* Adds a reference. */
CP_API cp_result_t cpVariableRetain(cp_variable_handle_t variable);

/* Drops a reference. */
CP_API cp_result_t cpVariableRelease(cp_variable_handle_t variable);

/* Describes the variable on a device. */
CP_API cp_result_t cpVariableGetInfo(cp_variable_handle_t variable, cp_device_handle_t device,
    cp_variable_info_t* info);

/* Copies from the instance on the queue's device. Needs CP_FEATURE_VARIABLES. */
CP_API cp_result_t cpEnqueueReadVariable(cp_queue_handle_t queue, void* destination,
    cp_variable_handle_t variable, size_t offset, size_t size);

/* Copies to the instance on the queue's device. Needs CP_FEATURE_VARIABLES. */
CP_API cp_result_t cpEnqueueWriteVariable(cp_queue_handle_t queue, cp_variable_handle_t variable,
    size_t offset, const void* source, size_t size);

/* THE DISK CACHE
 *
 * Builds are kept in CP_CACHE_DIR, keyed by a hash of everything that can change their output. */

/* The cache's state. */
struct cp_cache_info_t {
  /* Empty if the cache is off. Valid until this thread asks again. */
  const char* path;
  uint64_t entries;
  uint64_t bytes;
  uint64_t limit_bytes;
};

/* Where the cache is, and how full. */
CP_API cp_result_t cpCacheGetInfo(cp_cache_info_t* info);

/* Removes every entry, and no other file of the folder. */
CP_API cp_result_t cpCacheClear(void);

/* MEMORY POOLS
 *
 * Each device of a context keeps freed device and pinned memory for reuse, up to a limit. Managed memory,
 * and memory that is exportable or has a policy, bypass the pool. When the device is full, the pools are
 * emptied and the allocation is tried again. */

/* A pool's state. Sizes are those of whole blocks, which are up to an eighth larger than was asked. */
struct cp_pool_info_t {
  /* The most that it keeps for reuse. */
  uint64_t limit_bytes;
  /* Allocated, and not yet freed. */
  uint64_t used_bytes;
  /* Ready for reuse. */
  uint64_t cached_bytes;
  /* Freed, and waiting for the work that was then in flight. */
  uint64_t pending_bytes;
  /* Allocations that it served. */
  uint64_t reuses;
  /* Allocations that went to the driver. */
  uint64_t misses;
};

/* Allocates device memory for the queue's later commands. It may be memory that this queue has freed and
 * is still using, so other queues must wait for this point first. Needs CP_FEATURE_MEMORY_POOLS. */
CP_API cp_result_t cpEnqueueAlloc(cp_queue_handle_t queue, size_t size, void** pointer);

/* Like cpMemFree, but the call never waits. A queue that is being captured refuses it. Needs
 * CP_FEATURE_MEMORY_POOLS.
 *
 * pointer: Optional. */
CP_API cp_result_t cpEnqueueFree(cp_queue_handle_t queue, void* pointer);

/* A device's pool. Needs CP_FEATURE_MEMORY_POOLS. */
CP_API cp_result_t cpMemGetPoolInfo(cp_context_handle_t context, cp_device_handle_t device,
    cp_pool_info_t* info);

/* Sets how much a device's pool keeps; 0 turns it off. The default is an eighth of its memory, 1 GiB at
 * most. Needs CP_FEATURE_MEMORY_POOLS. */
CP_API cp_result_t cpMemSetPoolLimit(cp_context_handle_t context, cp_device_handle_t device,
    uint64_t limit_bytes);

/* Gives cached memory back to the driver, until at most `keep_bytes` are left. Needs
 * CP_FEATURE_MEMORY_POOLS. */
CP_API cp_result_t cpMemTrimPool(cp_context_handle_t context, cp_device_handle_t device, uint64_t keep_bytes);

/* GRAPHS
 *
 * A graph is a queue's commands, recorded once and replayed often. Launches, copies, fills, prefetches,
 * host functions, variable transfers and other graphs can be recorded. Events, waits, allocations and
 * frees cannot: a recording queue refuses them. Arguments are copied when they are recorded, and memory is
 * read at each replay. A graph keeps the builds that it was recorded with. */

/* What a graph holds. */
struct cp_graph_info_t {
  uint32_t command_count;
  uint32_t launch_count;
  /* A replay is one call of the driver. Pageable memory and prefetches prevent that. */
  bool native;
};

/* Makes the queue record its commands instead of running them. Needs CP_FEATURE_GRAPHS. */
CP_API cp_result_t cpQueueBeginRecording(cp_queue_handle_t queue);

/* Ends the recording. Needs CP_FEATURE_GRAPHS. */
CP_API cp_result_t cpQueueEndRecording(cp_queue_handle_t queue, cp_graph_handle_t* graph);

/* Adds a reference. */
CP_API cp_result_t cpGraphRetain(cp_graph_handle_t graph);

/* Drops a reference. */
CP_API cp_result_t cpGraphRelease(cp_graph_handle_t graph);

/* Describes the graph. */
CP_API cp_result_t cpGraphGetInfo(cp_graph_handle_t graph, cp_graph_info_t* info);

/* Replaces a launch, to change its arguments, shape or variant. Replays that are already enqueued keep the
 * old.
 *
 * index: Among the graph's launches, in the order recorded. */
CP_API cp_result_t cpGraphSetLaunch(cp_graph_handle_t graph, uint32_t index, cp_kernel_handle_t kernel,
    const cp_launch_desc_t* desc);

/* Replays a graph on any queue of its device and context. */
CP_API cp_result_t cpEnqueueGraph(cp_queue_handle_t queue, cp_graph_handle_t graph);

/* TRANSFERS WITH POLICIES
 *
 * A copy or fill with a policy is a kernel of libcp's own, which a context builds when it first needs it.
 * With no policy it is the driver's. docs/transfers.md has the rules. */

/* cpEnqueueCopy, with a policy for each side.
 *
 * loads: For the source. Needs CP_FEATURE_TRANSFER_POLICIES.
 *
 * stores: For the destination. Needs CP_FEATURE_TRANSFER_POLICIES. */
CP_API cp_result_t cpEnqueueCopyWithPolicy(cp_queue_handle_t queue, void* destination, const void* source,
    size_t size, cp_access_flags_t loads, cp_access_flags_t stores);

/* cpEnqueueFill, with a policy.
 *
 * size: A multiple of the pattern's size.
 *
 * stores: Needs CP_FEATURE_TRANSFER_POLICIES. */
CP_API cp_result_t cpEnqueueFillWithPolicy(cp_queue_handle_t queue, void* destination, const void* pattern,
    size_t pattern_size, size_t size, cp_access_flags_t stores);

/* Builds the transfers with these policies ahead of their first use. It works on an offline device too.
 * Needs CP_FEATURE_TRANSFER_POLICIES.
 *
 * program: The same kernels, for their report and their machine code. */
CP_API cp_result_t cpContextBuildTransfers(cp_context_handle_t context, cp_device_handle_t device,
    cp_access_flags_t loads, cp_access_flags_t stores, cp_program_handle_t* program);

/* MEMORY OF OTHER DEVICES AND PROCESSES
 *
 * A kernel may use another device's memory while peer access is on, and another process's once it is
 * imported. Fewer policies may hold there than on its own. */

/* How one device reaches the memory of another, or its own. */
struct cp_peer_info_t {
  /* Peer access can be turned on. */
  bool accessible;
  /* It is on. Otherwise kernels cannot reach the memory, and copies are staged through the host's. */
  bool direct;
  /* While it is on, atomics there are atomic for both devices, in any allocation. */
  bool atomics;
  /* The policies that hold there while it is on. */
  cp_access_flags_t loads;
  cp_access_flags_t stores;
};

/* Another process's memory, and what must hold on it. What does not hold refuses the import. */
struct cp_import_desc_t {
  /* An extension, or NULL. */
  const void* next;
  /* What cpMemExport gave. */
  const void* ticket;
  size_t ticket_size;
  /* The one whose kernels will use it. NULL is the context's first. */
  cp_device_handle_t device;
  /* Every flag that their loads may have. */
  cp_access_flags_t loads;
  cp_access_flags_t stores;
  /* They use atomics on it. */
  bool atomics;
};

/* How `device` reaches the memory of `peer`. Needs CP_FEATURE_PEER_ACCESS. */
CP_API cp_result_t cpContextGetPeerInfo(cp_context_handle_t context, cp_device_handle_t device,
    cp_device_handle_t peer, cp_peer_info_t* info);

/* Lets `device` reach the memory of `peer`, or makes the context's later work do without. It starts off
 * where it has a cost, as on cuda and hip. The driver's own switch is never turned off. Needs
 * CP_FEATURE_PEER_ACCESS. */
CP_API cp_result_t cpContextSetPeerAccess(cp_context_handle_t context, cp_device_handle_t device,
    cp_device_handle_t peer, bool on);

/* A ticket with which other processes of this machine and user can import an exportable allocation. The
 * caller sends it, and frees the memory only after every import is freed. Needs CP_FEATURE_MEMORY_EXPORT.
 *
 * pointer: The allocation's start.
 *
 * ticket: At most 256 bytes. They live as long as the allocation. */
CP_API cp_result_t cpMemExport(cp_context_handle_t context, const void* pointer, const void** ticket,
    size_t* ticket_size);

/* Maps the allocation of another process, until cpMemFree. Needs CP_FEATURE_MEMORY_EXPORT. */
CP_API cp_result_t cpMemImport(cp_context_handle_t context, const cp_import_desc_t* desc, void** pointer);

#ifdef __cplusplus
}
#endif

#endif
