title: Programs
order: 9
doc: |
  A program is images built for devices of a context. Each device has its own options, policies, state, log,
  binary and variables; docs/programs.md has the rules.

handles:
  - name: program
    counted: true
    doc: A program. Its kernels and variables keep it alive.

flags:
  - name: cp_build_flags_t
    prefix: CP_BUILD
    doc: How to build.
    values:
      - IGNORE_POLICY_ENVIRONMENT = 0: Do not read CP_POLICY_FILE.
      - NO_CACHE = 1: Neither read nor write the disk cache.
      - CACHE_ONLY = 2: Run no compiler. Fail with NOT_FOUND unless the build is in the disk cache, ready in a bundle or already in place.

enums:
  - name: cp_build_state_t
    prefix: CP_BUILD_STATE
    doc: How far a program is for one device.
    values:
      - NOT_BUILT = 0: Nothing was tried.
      - COMPILED = 1: Ready to link.
      - BUILT = 2: Ready to run.
      - FAILED = 3: Nothing that was tried succeeded.

  - name: cp_output_t
    prefix: CP_OUTPUT
    doc: Something that a build gives.
    values:
      - BINARY = 0: The backend's own binary.
      - BUNDLE = 1: The binary with its IR and report. Bundles joined end to end are one bundle.
      - LOWERED = 2: The PTX, LLVM IR or SPIR-V after policies.
      - ASSEMBLY = 3: The machine's disassembly.
      - REPORT = 4: The policy report as text, also of a refused build.
      - UNMATCHED_POLICIES = 5: The policy lines that were passed over.

structs:
  - name: cp_policy_file_t
    kind: input
    doc: A policy file. Its lines for kernels that the program lacks are passed over.
    fields:
      - const char* path: The file to read if `text` is NULL; otherwise a name for messages.
      - const char* text [optional]

  - name: cp_variant_t
    kind: input
    doc: A clone of each kernel that these policies name, with them laid over the build's own.
    fields:
      - const char* name: A C identifier.
      - uint32_t policy_count
      - const char* const* policies [count=policy_count]

  - name: cp_build_desc_t
    kind: descriptor
    doc: What to build for a list of devices.
    fields:
      - uint32_t device_count [feature=DEVICE_LISTS]: 0 means all of the context's.
      - const cp_device_handle_t* devices [count=device_count]
      - uint32_t option_count
      - const char* const* options [count=option_count]: One argument each, such as "-DN=4".
      - uint32_t policy_count [feature=OPERAND_POLICIES]
      - const char* const* policies [count=policy_count]
      - uint32_t policy_file_count [feature=OPERAND_POLICIES]
      - const cp_policy_file_t* policy_files [count=policy_file_count]
      - uint32_t variant_count [feature=VARIANTS]
      - const cp_variant_t* variants [count=variant_count]
      - cp_build_flags_t flags

  - name: cp_constant_t
    kind: input
    doc: The value of one specialization constant.
    fields:
      - uint32_t id: Its SpecId in SPIR-V, or the id given to cp_specialization_constant in source.
      - const void* value [count=size]
      - size_t size: That of its type; 1 for a bool.

  - name: cp_build_specialization_t
    kind: extension
    extends: cp_build_desc_t
    feature: SPECIALIZATION
    doc: |
      Gives specialization constants their values; the others keep their defaults. An id that the program lacks
      is an error. A link's values replace those of the compile, or of the bundle.
    fields:
      - uint32_t constant_count
      - const cp_constant_t* constants [count=constant_count]

  - name: cp_build_info_t
    kind: record
    doc: A program's state for one device.
    fields:
      - cp_build_state_t state
      - cp_result_t result: Of the last attempt. A failed one leaves an earlier build in place.
      - const char* log: Of the last attempt.
      - const char* target: The exact target of the build in place, such as sm_90a.
      - uint32_t option_count
      - const char* const* options [count=option_count]: Of the build in place, or else of the last attempt.
      - bool cached: The build in place came from the disk cache.

functions:
  - name: cpProgramCreate
    id: 57
    by: both
    doc: Makes a program of one image, or of several that will be linked.
    params:
      - cp_context_handle_t context
      - uint32_t image_count
      - const cp_image_handle_t* images [count=image_count]
      - cp_program_handle_t* program [out]

  - name: cpProgramCombine
    id: 58
    feature: LINKING
    doc: Makes a program of other programs' images, whose compiled code cpProgramLink will link.
    params:
      - cp_context_handle_t context
      - uint32_t part_count
      - const cp_program_handle_t* parts [count=part_count]
      - cp_program_handle_t* program [out]

  - name: cpProgramRetain
    id: 59
    doc: Adds a reference.
    params:
      - cp_program_handle_t program [retains]

  - name: cpProgramRelease
    id: 60
    doc: Drops a reference. Enqueued kernels still run; with host variables, the last one waits for them.
    params:
      - cp_program_handle_t program [releases]

  - name: cpProgramBuild
    id: 61
    by: both
    doc: |
      Compiles and links, with one descriptor for each group of devices; none builds all with the defaults.
      Every device is tried, and the first failure is returned.
    params:
      - cp_program_handle_t program
      - uint32_t desc_count
      - const cp_build_desc_t* descs [count=desc_count]

  - name: cpProgramCompile
    id: 62
    by: both
    feature: LINKING
    doc: Compiles without linking. The policies take effect at the link, beside its own.
    params:
      - cp_program_handle_t program
      - uint32_t desc_count
      - const cp_build_desc_t* descs [count=desc_count]

  - name: cpProgramLink
    id: 63
    by: both
    feature: LINKING
    doc: Links what cpProgramCompile made of this program, or of its parts.
    params:
      - cp_program_handle_t program
      - uint32_t desc_count
      - const cp_build_desc_t* descs [count=desc_count]

  - name: cpProgramGetBuildInfo
    id: 64
    feature: REFLECTION
    doc: The program's state for a device.
    params:
      - cp_program_handle_t program
      - cp_device_handle_t device
      - cp_build_info_t* info [out]

  - name: cpProgramGetOutput
    id: 65
    feature: REFLECTION
    doc: Something that the device's build gave. A NUL follows it, which `size` does not count.
    params:
      - cp_program_handle_t program
      - cp_device_handle_t device
      - cp_output_t output
      - const void** data [out]
      - size_t* size [out]
