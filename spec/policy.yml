title: Policies
order: 4
doc: |
  A policy states how an access should use the caches. Builds take policies as text, such as "gemm:1=stream";
  docs/policies.md has the syntax.

flags:
  - name: cp_access_flags_t
    prefix: CP_ACCESS
    doc: A policy for loads, or for stores. With none, the access stays as written.
    values:
      - CACHED = 0: Ordinary write-back caching at every level.
      - STREAM = 1: Used once, so evicted first.
      - KEEP = 2: Used again, so evicted last.
      - BYPASS_L1 = 3: Served by the shared cache, never by the first-level one.
      - BYPASS_L2 = 4: Takes no room in the shared cache.
      - WRITE_THROUGH = 5: A store does not wait in a cache that some reader of that memory would miss.
      - VOLATILE = 6: Coherent at system scope.
      - BEST_EFFORT = 7: Take the nearest thing and report it, instead of refusing. Never weakens VOLATILE.
      - KEEP_SHARE = 8: A share of an operand is kept and the rest streamed. In a report, `flags >> 16` is the percentage.

enums:
  - name: cp_policy_site_t
    prefix: CP_POLICY_SITE
    doc: What a policy is attached to.
    values:
      - OPERAND = 0: A kernel's operand or a variable, at build; or one access in source.
      - ALLOCATION = 1: Device memory, when it is allocated.
      - TRANSFER = 2: A copy or a fill, of the device's own memory or the host's.

  - name: cp_access_kind_t
    prefix: CP_ACCESS_KIND
    doc: What an access does.
    values:
      - LOAD = 0: It reads.
      - STORE = 1: It writes.
      - ATOMIC = 2: It reads and writes at once.

  - name: cp_outcome_t
    prefix: CP_OUTCOME
    doc: What a policy did to one access.
    values:
      - APPLIED = 0: The access carries the policy.
      - APPROXIMATED = 1: It carries the nearest thing.
      - PRESERVED = 2: It is atomic, ordered or volatile, and was left.
      - AMBIGUOUS = 3: It may also be another operand's, whose policy differs.
      - UNTRACEABLE = 4: Its address could not be followed, and may be the operand's.
      - UNSUPPORTED = 5: The target has no such form of this instruction.

structs:
  - name: cp_report_entry_t
    kind: record
    doc: One access that a policy reached, or may have.
    fields:
      - const char* kernel: Its symbol.
      - const char* variant: Empty for the kernel itself.
      - const char* operand: Its path; `<source>` for an access that carries its policy in source.
      - cp_access_kind_t kind
      - cp_outcome_t outcome
      - cp_access_flags_t requested
      - cp_access_flags_t applied
      - const char* location: The unit and line of the code that was lowered.
      - const char* before: The instruction as written.
      - const char* after: What it became; empty if it was left.
      - const char* reason: Why it was left or approximated.

  - name: cp_operand_info_t
    kind: record
    doc: Something that a policy can name.
    fields:
      - const char* kernel: Its symbol.
      - const char* path: By position, such as "1", "0+16" or "2[]"; or "@name" for a variable.
      - const char* name: The same path by the parameter's name; empty if the input has no names.
      - uint32_t loads
      - uint32_t stores
      - uint32_t atomics
      - uint32_t uncertain: How many of those may be another operand's, or could not be traced.

  - name: cp_launch_range_t
    kind: record
    doc: The launches of a kernel that run a clone of it, since some policy lines hold only for them.
    fields:
      - const char* kernel: The symbol of the kernel, or of its variant.
      - uint64_t min_blocks
      - uint64_t max_blocks: Inclusive; UINT64_MAX if there is no upper bound.
      - const char* symbol: The clone's, which is in the same binary.

  - name: cp_policy_selection_t
    kind: record
    doc: The policy lines that hold for a launch.
    fields:
      - const char* policies: One a line, without their ranges. Valid until this thread asks again.
      - uint64_t min_blocks: The same lines hold for every launch from this size to `max_blocks`.
      - uint64_t max_blocks: Inclusive; UINT64_MAX if there is no upper bound.

functions:
  - name: cpDeviceGetPolicies
    id: 54
    by: both
    doc: The flags that the device honours at a site.
    params:
      - cp_device_handle_t device
      - cp_policy_site_t site
      - cp_access_flags_t* loads [out]
      - cp_access_flags_t* stores [out]

  - name: cpProgramListReport
    id: 55
    feature: OPERAND_POLICIES
    doc: What the policies did in the device's last build, also if it was refused.
    params:
      - cp_program_handle_t program
      - cp_device_handle_t device
      - uint32_t* count [out]
      - const cp_report_entry_t** entries [out, count=count]

  - name: cpProgramListOperands
    id: 56
    feature: OPERAND_POLICIES
    doc: Every operand and variable that a policy can name. A binary has none.
    params:
      - cp_program_handle_t program
      - cp_device_handle_t device
      - uint32_t* count [out]
      - const cp_operand_info_t** operands [out, count=count]

  - name: cpProgramListLaunchRanges
    id: 111
    by: loader
    feature: REFLECTION
    doc: |
      Which code to run for which launches, for a caller that launches the build's binary itself; cpEnqueueLaunch
      needs no help. One kernel's ranges are disjoint and rising. The list is valid until this thread asks again.
    params:
      - cp_program_handle_t program
      - cp_device_handle_t device
      - uint32_t* count [out]
      - const cp_launch_range_t** ranges [out, count=count]

  - name: cpSelectPolicies
    id: 112
    by: loader
    doc: The lines of a policy text that hold for a launch of some size.
    params:
      - const char* text
      - const char* name: For messages.
      - uint64_t blocks: The product of the grid's three sizes.
      - cp_policy_selection_t* selection [out]

  - name: cpContextResetKeptLines
    id: 99
    feature: L2_WINDOW
    doc: |
      Makes ordinary again what `keep` and L2 windows left in the device's shared cache, where it outlasts its
      kernel. That work must have finished.
    params:
      - cp_context_handle_t context
      - cp_device_handle_t device
