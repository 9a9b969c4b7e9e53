title: Images
order: 8
doc: |
  An image is device code with its registered variables and kernels. It needs no context, so a static
  constructor can make one without starting a driver. A program sees the registrations made before it was
  created.

handles:
  - name: image
    counted: true
    owner: loader
    doc: Device code.

# How CP_FORMAT_AUTO tells formats apart. Text that fits none of these is source.
formats:
  - {name: BUNDLE, magic: ["\x89CPB\r\n\x1a\n"]}
  - {name: SPIRV, magic: ["\x03\x02\x23\x07"]}
  # ELF, NVIDIA's fatbin, clang's offload bundle, plain or compressed, and the SPIR-V toolchains' own.
  - {name: BINARY, magic: ["\x7fELF", "\x50\xed\x55\xba", __CLANG_OFFLOAD_BUNDLE__, CCOB, "\x89CPN\r\n\x1a\n"]}
  # An archive, which may be thin.
  - {name: BINARY, magic: ["!<arch>\n", "!<thin>\n"]}
  - {name: PTX, suffix: .ptx, starts: [.version]}
  - {name: LLVM_IR, suffix: .ll, starts: [source_filename, target datalayout, target triple, "define ", "declare ", "@", "%"]}
  - {name: OPENCL_C, suffix: .cl}

enums:
  - name: cp_format_t
    prefix: CP_FORMAT
    doc: A form of device code.
    values:
      - AUTO = 0: Tell from the contents.
      - SOURCE = 1: Source written with <cp/kernel.h>, or CUDA or HIP C++.
      - PTX = 2: PTX text.
      - LLVM_IR = 3: LLVM IR text.
      - SPIRV = 4: A SPIR-V module.
      - OPENCL_C = 5: OpenCL C source.
      - BINARY = 6: The backend's own binary, such as a cubin or fatbin.
      - BUNDLE = 7: Builds for one or more targets, from CP_OUTPUT_BUNDLE.

  - name: cp_variable_kind_t
    prefix: CP_VARIABLE_KIND
    doc: Where a variable lives.
    values:
      - DEVICE = 0: One instance per program and device. The host address is only its key.
      - CONSTANT = 1: The same, in constant memory.
      - MANAGED = 2: One instance that host and devices share. The host address is that of a pointer to it.
      - HOST = 3: The host's storage itself, never a copy. The image must only declare it.

structs:
  - name: cp_image_desc_t
    kind: descriptor
    doc: Where an image's code comes from. It is copied.
    fields:
      - const char* path [optional]: The file to read if `data` is NULL; otherwise a name for messages.
      - const void* data [optional]
      - size_t size: 0 means that `data` is text that ends with a NUL.
      - cp_format_t format

  - name: cp_variable_desc_t
    kind: descriptor
    doc: A variable's registration.
    fields:
      - const char* name: The device symbol, mangled or demangled.
      - cp_variable_kind_t kind
      - void* host_address
      - size_t size
      - const void* initial_value [optional]: Only for a managed one, which is otherwise zero. It is copied.

functions:
  - name: cpImageCreate
    id: 47
    by: loader
    doc: Makes an image.
    params:
      - const cp_image_desc_t* desc
      - cp_image_handle_t* image [out]

  - name: cpImageRetain
    id: 48
    by: loader
    doc: Adds a reference.
    params:
      - cp_image_handle_t image [retains]

  - name: cpImageRelease
    id: 49
    by: loader
    doc: |
      Drops a reference. The last one unregisters the image's host addresses, as a library must before it is
      unloaded. Programs made from the image keep working.
    params:
      - cp_image_handle_t image [releases]

  - name: cpImageRegisterVariable
    id: 50
    by: loader
    doc: |
      Ties a device symbol to a host address. Other images may register the same address with the same name,
      kind and size; any other overlap is an error.
    params:
      - cp_image_handle_t image
      - const cp_variable_desc_t* desc

  - name: cpImageRegisterKernel
    id: 51
    by: loader
    doc: Ties a kernel to a host address, such as that of its stub.
    params:
      - cp_image_handle_t image
      - const char* name
      - const void* host_address

  - name: cpImageInitManaged
    id: 52
    by: loader
    doc: |
      Allocates the image's managed variables in a context and fills their host pointers, once and with no
      program. A build does this for those that it needs. The storage lasts while an image or program that
      registers it does.
    params:
      - cp_image_handle_t image
      - cp_context_handle_t context

  - name: cpGetImageAt
    id: 53
    by: loader
    doc: The earliest live image that registered a kernel at this host address, or a variable around it.
    params:
      - const void* host_address
      - cp_image_handle_t* image [out]
