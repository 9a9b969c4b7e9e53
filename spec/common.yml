title: Results and errors
order: 0
doc: |
  Every call returns a cp_result_t, and a failure leaves a message for the calling thread. A request is
  honoured or refused with CP_RESULT_ERROR_UNSUPPORTED, never dropped.

  Any thread may make any call. A zero-initialised descriptor means the default, and extensions chain onto
  its `next`. Arrays and strings that libcp returns are its own, and live as long as the object that was
  asked. A counted handle that a call returns must be released.

enums:
  - name: cp_result_t
    prefix: CP_RESULT
    doc: The outcome of a call.
    values:
      - SUCCESS = 0: The call did its work.
      - ERROR_UNSUPPORTED = 1: The adapter, device or target cannot do this.
      - ERROR_INVALID_ARGUMENT = 2: An argument or a CP_ variable is wrong.
      - ERROR_INVALID_HANDLE = 3: A handle is NULL, released, or of another adapter or context.
      - ERROR_NOT_FOUND = 4: There is no such adapter, device, target, kernel, variable or cached build.
      - ERROR_OUT_OF_MEMORY = 5: Host or device memory ran out.
      - ERROR_OUT_OF_BOUNDS = 6: A range leaves its allocation or variable.
      - ERROR_UNAVAILABLE = 7: An adapter, driver, compiler or tool could not be loaded.
      - ERROR_INVALID_IMAGE = 8: Device code is malformed, or for another architecture.
      - ERROR_BUILD_FAILED = 9: The compiler or linker reported an error.
      - ERROR_NOT_BUILT = 10: The program is not built for this device.
      - ERROR_INVALID_POLICY = 11: A policy is misspelt, names no such kernel or operand, or reaches no access.
      - ERROR_POLICY_REFUSED = 12: The kernel's own code cannot carry a policy that the target has.
      - ERROR_INVALID_LAUNCH = 13: A launch's shape, shared memory or arguments do not fit the kernel or device.
      - ERROR_DEVICE_FAULT = 14: A kernel faulted or the device was lost. The error lasts.
      - ERROR_DRIVER = 15: The driver failed otherwise; the message has its own code.
      - ERROR_SYSTEM = 16: A file or process operation failed.
      - ERROR_FORKED = 17: The process was forked after an adapter had started.
      - ERROR_INTERNAL = 18: A fault in libcp.
      - ERROR_NOT_READY = 19: An event has not completed yet.

  - name: cp_extension_type_t
    prefix: CP_EXTENSION
    doc: Which struct an extension is.
    values:
      - LAUNCH_CLUSTER = 1: cp_launch_cluster_t
      - LAUNCH_L2_WINDOW = 2: cp_launch_l2_window_t
      - LAUNCH_OFFSET = 3: cp_launch_offset_t
      - BUILD_SPECIALIZATION = 4: cp_build_specialization_t
      - QUEUE_PRIORITY = 5: cp_queue_priority_t

structs:
  - name: cp_extension_t
    kind: record
    doc: How every extension begins.
    fields:
      - const void* next
      - cp_extension_type_t type

functions:
  - name: cpGetLastError
    id: 0
    by: loader
    doc: The message of this thread's last failure, valid until its next one. Empty if there was none.
    params:
      - const char** message [out]

  - name: cpGetEnumName
    id: 1
    by: loader
    doc: The name of an enum's value, or of one flag.
    params:
      - const char* type: Such as "cp_result_t".
      - uint32_t value
      - const char** name [out]: Such as "CP_RESULT_SUCCESS". NOT_FOUND if the type has no such value.

  - name: cpGetVersion
    id: 2
    by: loader
    doc: The loader's version, as "major.minor.patch".
    params:
      - const char** version [out]
