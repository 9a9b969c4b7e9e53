title: The adapter interface
order: 100
header: adapter
doc: |
  An adapter is a shared library named libcp_adapter_NAME.so that exports cpAdapterInit and does not link the
  loader. Each handle that it returns points at a cp_handle_base_t.

  The loader checks arguments before it calls an adapter, and returns UNSUPPORTED for a NULL slot and for any
  function, field, flag or extension whose feature the adapter did not declare. The two interface structs and
  the dispatch table only grow at the end, and the version rises when a struct does.

enums:
  - name: cp_interface_version_t
    prefix: CP_INTERFACE_VERSION
    doc: Versions of this interface.
    values:
      - CURRENT = 1: The one that this header describes.

  - name: cp_log_level_t
    prefix: CP_LOG_LEVEL
    doc: How much a message matters. CP_LOG sets the least that is printed.
    values:
      - ERROR = 0: A failure that no result can carry.
      - WARNING = 1: Something that the user should know. The default.
      - INFO = 2: A decision, such as a cache hit or a policy line passed over.
      - DEBUG = 3: Detail, such as each failed call.

flags:
  - name: cp_adapter_flags_t
    prefix: CP_ADAPTER
    doc: What an adapter promises.
    values:
      - CHECKS_REQUESTS = 0: It refuses bad arguments and all that it lacks by itself, so calls go straight to it.

callbacks:
  - name: cp_set_error_t
    returns: cp_result_t
    doc: Sets the thread's error message, and returns `result`.
    params:
      - cp_result_t result
      - const char* function
      - const char* message
  - name: cp_get_error_t
    returns: const char*
    doc: The cause of the thread's last error, such as that of a service below.
    params: []
  - name: cp_log_t
    doc: Prints a line if CP_LOG asks for its level.
    params:
      - cp_log_level_t level
      - const char* message
  - name: cp_acquire_view_t
    returns: cp_result_t
    doc: An immutable view of an image as it is now. It may outlive the image.
    params:
      - cp_image_handle_t image
      - const cp_image_view_t** view [out]
  - name: cp_release_view_t
    doc: Gives a view back.
    params:
      - const cp_image_view_t* view
  - name: cp_get_managed_t
    returns: cp_result_t
    doc: The storage of a view's managed variable. If it has none yet, it is allocated in `context`, unless that is NULL.
    params:
      - const cp_image_view_t* view
      - uint32_t variable
      - cp_context_handle_t context [optional]
      - void** storage [out]
  - name: cp_list_devices_t
    returns: cp_result_t
    doc: |
      Starts the driver and lists its devices; called once. Unless `named`, it must not touch a driver whose
      hardware does not show. NOT_FOUND means no hardware, and its message says how that was seen.
    params:
      - bool named: CP_ADAPTER names this adapter.
      - uint32_t* count [out]
      - const cp_device_handle_t** devices [out, count=count]
  - name: cp_get_offline_device_t
    returns: cp_result_t
    doc: The offline device for a target. NOT_FOUND, with the targets that it knows, leaves it to the next adapter.
    params:
      - const char* target
      - cp_device_handle_t* device [out]

structs:
  - name: cp_handle_base_t
    kind: record
    doc: How every adapter's handle begins.
    fields:
      - const cp_dispatch_t* dispatch: The loader interface's `dispatch`.

  - name: cp_registered_variable_t
    kind: record
    doc: A variable's registration.
    fields:
      - const char* name
      - cp_variable_kind_t kind
      - void* host_address
      - size_t size
      - bool has_initial_value

  - name: cp_registered_kernel_t
    kind: record
    doc: A kernel's registration.
    fields:
      - const char* name
      - const void* host_address

  - name: cp_image_view_t
    kind: record
    doc: An image as adapters see it.
    fields:
      - const char* name
      - cp_format_t format: Never AUTO.
      - const void* data: Aligned to 8 bytes, and followed by a NUL.
      - size_t size
      - uint32_t variable_count
      - const cp_registered_variable_t* variables [count=variable_count]
      - uint32_t kernel_count
      - const cp_registered_kernel_t* kernels [count=kernel_count]

  - name: cp_loader_interface_t
    kind: record
    doc: What the loader gives an adapter. It lives as long as the process.
    fields:
      - uint32_t version: The newest that the loader knows. It knows all earlier ones.
      - const cp_dispatch_t* dispatch: For the first word of every handle.
      - cp_set_error_t set_error
      - cp_get_error_t get_error
      - cp_log_t log
      - cp_acquire_view_t acquire_view
      - cp_release_view_t release_view
      - cp_get_managed_t get_managed

  - name: cp_adapter_interface_t
    kind: record
    doc: What an adapter gives the loader. It lives as long as the process.
    fields:
      - uint32_t version: The newest that both know.
      - cp_adapter_flags_t flags
      - uint32_t feature_count
      - const cp_feature_t* features [count=feature_count]: What some device of the adapter may have.
      - size_t table_size: The adapter's sizeof(cp_dispatch_t).
      - const cp_dispatch_t* table: A build's policy files arrive with their text read.
      - cp_list_devices_t list_devices
      - cp_get_offline_device_t get_offline_device [optional]
      - const char* left_out [optional]: After list_devices, the devices that it cannot use, and why.
