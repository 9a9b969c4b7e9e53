title: Transfers with policies
order: 22
doc: |
  A copy or fill with a policy is a kernel of libcp's own, which a context builds when it first needs it. With no
  policy it is the driver's. docs/transfers.md has the rules.

functions:
  - name: cpEnqueueCopyWithPolicy
    id: 100
    doc: cpEnqueueCopy, with a policy for each side.
    params:
      - cp_queue_handle_t queue
      - void* destination [count=size]
      - const void* source [count=size]
      - size_t size
      - cp_access_flags_t loads [feature=TRANSFER_POLICIES]: For the source.
      - cp_access_flags_t stores [feature=TRANSFER_POLICIES]: For the destination.

  - name: cpEnqueueFillWithPolicy
    id: 101
    doc: cpEnqueueFill, with a policy.
    params:
      - cp_queue_handle_t queue
      - void* destination [count=size]
      - const void* pattern
      - size_t pattern_size
      - size_t size: A multiple of the pattern's size.
      - cp_access_flags_t stores [feature=TRANSFER_POLICIES]

  - name: cpContextBuildTransfers
    id: 102
    feature: TRANSFER_POLICIES
    doc: |
      Builds the transfers with these policies ahead of their first use. It works on an offline device too.
    params:
      - cp_context_handle_t context
      - cp_device_handle_t device
      - cp_access_flags_t loads
      - cp_access_flags_t stores
      - cp_program_handle_t* program [out]: The same kernels, for their report and their machine code.
