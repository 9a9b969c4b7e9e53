/* The interface between libcp's loader and its adapters. Generated from spec/ by scripts/generate: do not edit. */
#ifndef CP_ADAPTER_H
#define CP_ADAPTER_H

#include <cp/cp.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Versions of this interface. */
typedef enum cp_interface_version_t {
  /* The one that this header describes. */
  CP_INTERFACE_VERSION_CURRENT = 1,
  /* Fixes the type's size. */
  CP_INTERFACE_VERSION_FORCE_32_BITS = 0x7fffffff
} cp_interface_version_t;

/* How much a message matters. CP_LOG sets the least that is printed. */
typedef enum cp_log_level_t {
  /* A failure that no result can carry. */
  CP_LOG_LEVEL_ERROR = 0,
  /* Something that the user should know. The default. */
  CP_LOG_LEVEL_WARNING = 1,
  /* A decision, such as a cache hit or a policy line passed over. */
  CP_LOG_LEVEL_INFO = 2,
  /* Detail, such as each failed call. */
  CP_LOG_LEVEL_DEBUG = 3,
  /* Fixes the type's size. */
  CP_LOG_LEVEL_FORCE_32_BITS = 0x7fffffff
} cp_log_level_t;

/* What an adapter promises. */
typedef uint32_t cp_adapter_flags_t;
enum {
  /* It refuses bad arguments and all that it lacks by itself, so calls go straight to it. */
  CP_ADAPTER_CHECKS_REQUESTS = 0x1
};

typedef struct cp_handle_base_t cp_handle_base_t;
typedef struct cp_registered_variable_t cp_registered_variable_t;
typedef struct cp_registered_kernel_t cp_registered_kernel_t;
typedef struct cp_image_view_t cp_image_view_t;
typedef struct cp_loader_interface_t cp_loader_interface_t;
typedef struct cp_adapter_interface_t cp_adapter_interface_t;

/* One slot for each function of cp.h, at its id. Adapters leave the loader's own slots NULL. */
typedef struct cp_dispatch_t {
  cp_result_t (*GetLastError)(const char** message); /* 0, the loader's */
  cp_result_t (*GetEnumName)(const char* type, uint32_t value, const char** name); /* 1, the loader's */
  cp_result_t (*GetVersion)(const char** version); /* 2, the loader's */
  cp_result_t (*ListAdapters)(uint32_t* count, const cp_adapter_handle_t** adapters); /* 3, the loader's */
  cp_result_t (*AdapterGetInfo)(cp_adapter_handle_t adapter, cp_adapter_info_t* info); /* 4, the loader's */
  cp_result_t (*ListDevices)(uint32_t* count, const cp_device_handle_t** devices); /* 5, the loader's */
  cp_result_t (*GetOfflineDevice)(const char* target, cp_device_handle_t* device); /* 6, the loader's */
  cp_result_t (*DeviceGetProperty)(cp_device_handle_t device, cp_device_property_t property, uint64_t* value); /* 7 */
  cp_result_t (*DeviceGetString)(cp_device_handle_t device, cp_device_string_t string, const char** value); /* 8 */
  cp_result_t (*DeviceHasFeature)(cp_device_handle_t device, cp_feature_t feature, bool* present); /* 9 */
  cp_result_t (*DeviceGetNative)(cp_device_handle_t device, uint64_t* native); /* 10 */
  cp_result_t (*ContextCreate)(uint32_t device_count, const cp_device_handle_t* devices,
      cp_context_handle_t* context); /* 11 */
  cp_result_t (*ContextRetain)(cp_context_handle_t context); /* 12 */
  cp_result_t (*ContextRelease)(cp_context_handle_t context); /* 13 */
  cp_result_t (*ContextListDevices)(cp_context_handle_t context, uint32_t* count,
      const cp_device_handle_t** devices); /* 14 */
  cp_result_t (*ContextGetNative)(cp_context_handle_t context, cp_device_handle_t device, void** native); /* 15 */
  cp_result_t (*ContextImportNative)(cp_device_handle_t device, void* native, cp_context_handle_t* context); /* 16 */
  cp_result_t (*MemAlloc)(cp_context_handle_t context, size_t size, const cp_memory_desc_t* desc,
      void** pointer); /* 17 */
  cp_result_t (*MemFree)(cp_context_handle_t context, void* pointer); /* 18 */
  cp_result_t (*MemGetInfo)(cp_context_handle_t context, const void* pointer, cp_memory_info_t* info); /* 19 */
  cp_result_t (*MemRegister)(cp_context_handle_t context, void* pointer, size_t size); /* 20 */
  cp_result_t (*MemUnregister)(cp_context_handle_t context, void* pointer); /* 21 */
  cp_result_t (*MemAdvise)(cp_context_handle_t context, const void* pointer, size_t size, cp_advice_t advice,
      cp_device_handle_t location); /* 22 */
  cp_result_t (*MemImportNative)(cp_context_handle_t context, uint64_t native, size_t size, void** pointer); /* 23 */
  cp_result_t (*MemGetNative)(cp_context_handle_t context, const void* pointer, uint64_t* native); /* 24 */
  cp_result_t (*QueueCreate)(cp_context_handle_t context, const cp_queue_desc_t* desc,
      cp_queue_handle_t* queue); /* 25 */
  cp_result_t (*QueueRetain)(cp_queue_handle_t queue); /* 26 */
  cp_result_t (*QueueRelease)(cp_queue_handle_t queue); /* 27 */
  cp_result_t (*QueueWait)(cp_queue_handle_t queue); /* 28 */
  cp_result_t (*QueueIsDone)(cp_queue_handle_t queue, bool* done); /* 29 */
  cp_result_t (*QueueGetNative)(cp_queue_handle_t queue, void** native); /* 30 */
  cp_result_t (*QueueImportNative)(cp_context_handle_t context, cp_device_handle_t device, void* native,
      cp_queue_handle_t* queue); /* 31 */
  cp_result_t (*EnqueueCopy)(cp_queue_handle_t queue, void* destination, const void* source, size_t size); /* 32 */
  cp_result_t (*EnqueueFill)(cp_queue_handle_t queue, void* destination, const void* pattern,
      size_t pattern_size, size_t size); /* 33 */
  cp_result_t (*EnqueueCopy2D)(cp_queue_handle_t queue, const cp_copy_2d_desc_t* desc); /* 34 */
  cp_result_t (*EnqueueFill2D)(cp_queue_handle_t queue, const cp_fill_2d_desc_t* desc); /* 35 */
  cp_result_t (*EnqueuePrefetch)(cp_queue_handle_t queue, const void* pointer, size_t size,
      cp_device_handle_t location); /* 36 */
  cp_result_t (*EnqueueHostFunction)(cp_queue_handle_t queue, cp_host_function_t function, void* data); /* 37 */
  cp_result_t (*EnqueueRecordEvent)(cp_queue_handle_t queue, cp_event_flags_t flags, cp_event_handle_t* event); /* 38 */
  cp_result_t (*EnqueueWaitEvent)(cp_queue_handle_t queue, cp_event_handle_t event); /* 39 */
  cp_result_t (*EventRetain)(cp_event_handle_t event); /* 40 */
  cp_result_t (*EventRelease)(cp_event_handle_t event); /* 41 */
  cp_result_t (*EventWait)(cp_event_handle_t event); /* 42 */
  cp_result_t (*EventIsDone)(cp_event_handle_t event, bool* done); /* 43 */
  cp_result_t (*EventGetElapsed)(cp_event_handle_t start, cp_event_handle_t end, double* seconds); /* 44 */
  cp_result_t (*EventGetNative)(cp_event_handle_t event, void** native); /* 45 */
  cp_result_t (*EventImportNative)(cp_context_handle_t context, cp_device_handle_t device, void* native,
      cp_event_flags_t flags, cp_event_handle_t* event); /* 46 */
  cp_result_t (*ImageCreate)(const cp_image_desc_t* desc, cp_image_handle_t* image); /* 47, the loader's */
  cp_result_t (*ImageRetain)(cp_image_handle_t image); /* 48, the loader's */
  cp_result_t (*ImageRelease)(cp_image_handle_t image); /* 49, the loader's */
  cp_result_t (*ImageRegisterVariable)(cp_image_handle_t image, const cp_variable_desc_t* desc); /* 50, the loader's */
  cp_result_t (*ImageRegisterKernel)(cp_image_handle_t image, const char* name, const void* host_address); /* 51, the loader's */
  cp_result_t (*ImageInitManaged)(cp_image_handle_t image, cp_context_handle_t context); /* 52, the loader's */
  cp_result_t (*GetImageAt)(const void* host_address, cp_image_handle_t* image); /* 53, the loader's */
  cp_result_t (*DeviceGetPolicies)(cp_device_handle_t device, cp_policy_site_t site, cp_access_flags_t* loads,
      cp_access_flags_t* stores); /* 54 */
  cp_result_t (*ProgramListReport)(cp_program_handle_t program, cp_device_handle_t device, uint32_t* count,
      const cp_report_entry_t** entries); /* 55 */
  cp_result_t (*ProgramListOperands)(cp_program_handle_t program, cp_device_handle_t device, uint32_t* count,
      const cp_operand_info_t** operands); /* 56 */
  cp_result_t (*ProgramCreate)(cp_context_handle_t context, uint32_t image_count,
      const cp_image_handle_t* images, cp_program_handle_t* program); /* 57 */
  cp_result_t (*ProgramCombine)(cp_context_handle_t context, uint32_t part_count,
      const cp_program_handle_t* parts, cp_program_handle_t* program); /* 58 */
  cp_result_t (*ProgramRetain)(cp_program_handle_t program); /* 59 */
  cp_result_t (*ProgramRelease)(cp_program_handle_t program); /* 60 */
  cp_result_t (*ProgramBuild)(cp_program_handle_t program, uint32_t desc_count, const cp_build_desc_t* descs); /* 61 */
  cp_result_t (*ProgramCompile)(cp_program_handle_t program, uint32_t desc_count, const cp_build_desc_t* descs); /* 62 */
  cp_result_t (*ProgramLink)(cp_program_handle_t program, uint32_t desc_count, const cp_build_desc_t* descs); /* 63 */
  cp_result_t (*ProgramGetBuildInfo)(cp_program_handle_t program, cp_device_handle_t device,
      cp_build_info_t* info); /* 64 */
  cp_result_t (*ProgramGetOutput)(cp_program_handle_t program, cp_device_handle_t device, cp_output_t output,
      const void** data, size_t* size); /* 65 */
  cp_result_t (*ProgramListKernels)(cp_program_handle_t program, cp_device_handle_t device, uint32_t* count,
      const cp_kernel_info_t** kernels); /* 66 */
  cp_result_t (*ProgramGetKernel)(cp_program_handle_t program, const char* name, cp_kernel_handle_t* kernel); /* 67 */
  cp_result_t (*ProgramGetKernelAt)(cp_program_handle_t program, const void* host_address,
      cp_kernel_handle_t* kernel); /* 68 */
  cp_result_t (*KernelGetVariant)(cp_kernel_handle_t kernel, const char* name, cp_kernel_handle_t* variant); /* 69 */
  cp_result_t (*KernelRetain)(cp_kernel_handle_t kernel); /* 70 */
  cp_result_t (*KernelRelease)(cp_kernel_handle_t kernel); /* 71 */
  cp_result_t (*KernelGetProperty)(cp_kernel_handle_t kernel, cp_device_handle_t device,
      cp_kernel_property_t property, uint64_t* value); /* 72 */
  cp_result_t (*KernelGetOccupancy)(cp_kernel_handle_t kernel, cp_device_handle_t device,
      uint32_t block_threads, uint32_t shared_bytes, uint32_t* blocks); /* 73 */
  cp_result_t (*KernelSuggestBlockSize)(cp_kernel_handle_t kernel, cp_device_handle_t device,
      uint32_t shared_bytes, uint32_t* block_threads); /* 74 */
  cp_result_t (*EnqueueLaunch)(cp_queue_handle_t queue, cp_kernel_handle_t kernel,
      const cp_launch_desc_t* desc); /* 75 */
  cp_result_t (*ProgramListVariables)(cp_program_handle_t program, cp_device_handle_t device, uint32_t* count,
      const cp_variable_info_t** variables); /* 76 */
  cp_result_t (*ProgramImportVariables)(cp_program_handle_t program, cp_program_handle_t provider); /* 77 */
  cp_result_t (*ProgramGetVariable)(cp_program_handle_t program, const char* name,
      cp_variable_handle_t* variable); /* 78 */
  cp_result_t (*ProgramGetVariableAt)(cp_program_handle_t program, const void* host_address,
      cp_variable_handle_t* variable, size_t* offset); /* 79 */
  cp_result_t (*VariableRetain)(cp_variable_handle_t variable); /* 80 */
  cp_result_t (*VariableRelease)(cp_variable_handle_t variable); /* 81 */
  cp_result_t (*VariableGetInfo)(cp_variable_handle_t variable, cp_device_handle_t device,
      cp_variable_info_t* info); /* 82 */
  cp_result_t (*EnqueueReadVariable)(cp_queue_handle_t queue, void* destination, cp_variable_handle_t variable,
      size_t offset, size_t size); /* 83 */
  cp_result_t (*EnqueueWriteVariable)(cp_queue_handle_t queue, cp_variable_handle_t variable, size_t offset,
      const void* source, size_t size); /* 84 */
  cp_result_t (*CacheGetInfo)(cp_cache_info_t* info); /* 85, the loader's */
  cp_result_t (*CacheClear)(void); /* 86, the loader's */
  cp_result_t (*EnqueueAlloc)(cp_queue_handle_t queue, size_t size, void** pointer); /* 87 */
  cp_result_t (*EnqueueFree)(cp_queue_handle_t queue, void* pointer); /* 88 */
  cp_result_t (*MemGetPoolInfo)(cp_context_handle_t context, cp_device_handle_t device, cp_pool_info_t* info); /* 89 */
  cp_result_t (*MemSetPoolLimit)(cp_context_handle_t context, cp_device_handle_t device, uint64_t limit_bytes); /* 90 */
  cp_result_t (*MemTrimPool)(cp_context_handle_t context, cp_device_handle_t device, uint64_t keep_bytes); /* 91 */
  cp_result_t (*QueueBeginRecording)(cp_queue_handle_t queue); /* 92 */
  cp_result_t (*QueueEndRecording)(cp_queue_handle_t queue, cp_graph_handle_t* graph); /* 93 */
  cp_result_t (*GraphRetain)(cp_graph_handle_t graph); /* 94 */
  cp_result_t (*GraphRelease)(cp_graph_handle_t graph); /* 95 */
  cp_result_t (*GraphGetInfo)(cp_graph_handle_t graph, cp_graph_info_t* info); /* 96 */
  cp_result_t (*GraphSetLaunch)(cp_graph_handle_t graph, uint32_t index, cp_kernel_handle_t kernel,
      const cp_launch_desc_t* desc); /* 97 */
  cp_result_t (*EnqueueGraph)(cp_queue_handle_t queue, cp_graph_handle_t graph); /* 98 */
  cp_result_t (*ContextResetKeptLines)(cp_context_handle_t context, cp_device_handle_t device); /* 99 */
  cp_result_t (*EnqueueCopyWithPolicy)(cp_queue_handle_t queue, void* destination, const void* source,
      size_t size, cp_access_flags_t loads, cp_access_flags_t stores); /* 100 */
  cp_result_t (*EnqueueFillWithPolicy)(cp_queue_handle_t queue, void* destination, const void* pattern,
      size_t pattern_size, size_t size, cp_access_flags_t stores); /* 101 */
  cp_result_t (*ContextBuildTransfers)(cp_context_handle_t context, cp_device_handle_t device,
      cp_access_flags_t loads, cp_access_flags_t stores, cp_program_handle_t* program); /* 102 */
  cp_result_t (*ContextGetPeerInfo)(cp_context_handle_t context, cp_device_handle_t device,
      cp_device_handle_t peer, cp_peer_info_t* info); /* 103 */
  cp_result_t (*ContextSetPeerAccess)(cp_context_handle_t context, cp_device_handle_t device,
      cp_device_handle_t peer, bool on); /* 104 */
  cp_result_t (*MemExport)(cp_context_handle_t context, const void* pointer, const void** ticket,
      size_t* ticket_size); /* 105 */
  cp_result_t (*MemImport)(cp_context_handle_t context, const cp_import_desc_t* desc, void** pointer); /* 106 */
  cp_result_t (*ProgramDescribeKernel)(cp_program_handle_t program, cp_device_handle_t device, const char* name,
      cp_kernel_info_t* info); /* 107, the loader's */
  cp_result_t (*ContextGetLimit)(cp_context_handle_t context, cp_device_handle_t device, cp_limit_t limit,
      uint64_t* value); /* 108 */
  cp_result_t (*ContextSetLimit)(cp_context_handle_t context, cp_device_handle_t device, cp_limit_t limit,
      uint64_t value); /* 109 */
  cp_result_t (*KernelGetInfo)(cp_kernel_handle_t kernel, cp_device_handle_t device, cp_kernel_info_t* info); /* 110 */
  cp_result_t (*ProgramListLaunchRanges)(cp_program_handle_t program, cp_device_handle_t device,
      uint32_t* count, const cp_launch_range_t** ranges); /* 111, the loader's */
  cp_result_t (*SelectPolicies)(const char* text, const char* name, uint64_t blocks,
      cp_policy_selection_t* selection); /* 112, the loader's */
} cp_dispatch_t;

/* THE ADAPTER INTERFACE
 *
 * An adapter is a shared library named libcp_adapter_NAME.so that exports cpAdapterInit and does not link
 * the loader. Each handle that it returns points at a cp_handle_base_t.
 *
 * The loader checks arguments before it calls an adapter, and returns UNSUPPORTED for a NULL slot and for
 * any function, field, flag or extension whose feature the adapter did not declare. The two interface
 * structs and the dispatch table only grow at the end, and the version rises when a struct does. */

/* Sets the thread's error message, and returns `result`. */
typedef cp_result_t (*cp_set_error_t)(cp_result_t result, const char* function, const char* message);

/* The cause of the thread's last error, such as that of a service below. */
typedef const char* (*cp_get_error_t)(void);

/* Prints a line if CP_LOG asks for its level. */
typedef void (*cp_log_t)(cp_log_level_t level, const char* message);

/* An immutable view of an image as it is now. It may outlive the image. */
typedef cp_result_t (*cp_acquire_view_t)(cp_image_handle_t image, const cp_image_view_t** view);

/* Gives a view back. */
typedef void (*cp_release_view_t)(const cp_image_view_t* view);

/* The storage of a view's managed variable. If it has none yet, it is allocated in `context`, unless that
 * is NULL.
 *
 * context: Optional. */
typedef cp_result_t (*cp_get_managed_t)(const cp_image_view_t* view, uint32_t variable,
    cp_context_handle_t context, void** storage);

/* Starts the driver and lists its devices; called once. Unless `named`, it must not touch a driver whose
 * hardware does not show. NOT_FOUND means no hardware, and its message says how that was seen.
 *
 * named: CP_ADAPTER names this adapter. */
typedef cp_result_t (*cp_list_devices_t)(bool named, uint32_t* count, const cp_device_handle_t** devices);

/* The offline device for a target. NOT_FOUND, with the targets that it knows, leaves it to the next
 * adapter. */
typedef cp_result_t (*cp_get_offline_device_t)(const char* target, cp_device_handle_t* device);

/* How every adapter's handle begins. */
struct cp_handle_base_t {
  /* The loader interface's `dispatch`. */
  const cp_dispatch_t* dispatch;
};

/* A variable's registration. */
struct cp_registered_variable_t {
  const char* name;
  cp_variable_kind_t kind;
  void* host_address;
  size_t size;
  bool has_initial_value;
};

/* A kernel's registration. */
struct cp_registered_kernel_t {
  const char* name;
  const void* host_address;
};

/* An image as adapters see it. */
struct cp_image_view_t {
  const char* name;
  /* Never AUTO. */
  cp_format_t format;
  /* Aligned to 8 bytes, and followed by a NUL. */
  const void* data;
  size_t size;
  uint32_t variable_count;
  const cp_registered_variable_t* variables;
  uint32_t kernel_count;
  const cp_registered_kernel_t* kernels;
};

/* What the loader gives an adapter. It lives as long as the process. */
struct cp_loader_interface_t {
  /* The newest that the loader knows. It knows all earlier ones. */
  uint32_t version;
  /* For the first word of every handle. */
  const cp_dispatch_t* dispatch;
  cp_set_error_t set_error;
  cp_get_error_t get_error;
  cp_log_t log;
  cp_acquire_view_t acquire_view;
  cp_release_view_t release_view;
  cp_get_managed_t get_managed;
};

/* What an adapter gives the loader. It lives as long as the process. */
struct cp_adapter_interface_t {
  /* The newest that both know. */
  uint32_t version;
  cp_adapter_flags_t flags;
  uint32_t feature_count;
  /* What some device of the adapter may have. */
  const cp_feature_t* features;
  /* The adapter's sizeof(cp_dispatch_t). */
  size_t table_size;
  /* A build's policy files arrive with their text read. */
  const cp_dispatch_t* table;
  cp_list_devices_t list_devices;
  /* Optional. */
  cp_get_offline_device_t get_offline_device;
  /* Optional. After list_devices, the devices that it cannot use, and why. */
  const char* left_out;
};

/* The one symbol that an adapter exports. It is called once, and must not start a driver. */
CP_API cp_result_t cpAdapterInit(const cp_loader_interface_t* loader, const cp_adapter_interface_t** adapter);

#ifdef __cplusplus
}
#endif

#endif
