title: Memory of other devices and processes
order: 23
doc: |
  A kernel may use another device's memory while peer access is on, and another process's once it is imported.
  Fewer policies may hold there than on its own.

structs:
  - name: cp_peer_info_t
    kind: record
    doc: How one device reaches the memory of another, or its own.
    fields:
      - bool accessible: Peer access can be turned on.
      - bool direct: It is on. Otherwise kernels cannot reach the memory, and copies are staged through the host's.
      - bool atomics: While it is on, atomics there are atomic for both devices, in any allocation.
      - cp_access_flags_t loads: The policies that hold there while it is on.
      - cp_access_flags_t stores

  - name: cp_import_desc_t
    kind: descriptor
    doc: Another process's memory, and what must hold on it. What does not hold refuses the import.
    fields:
      - const void* ticket [count=ticket_size]: What cpMemExport gave.
      - size_t ticket_size
      - cp_device_handle_t device [optional]: The one whose kernels will use it. NULL is the context's first.
      - cp_access_flags_t loads: Every flag that their loads may have.
      - cp_access_flags_t stores
      - bool atomics: They use atomics on it.

functions:
  - name: cpContextGetPeerInfo
    id: 103
    feature: PEER_ACCESS
    doc: How `device` reaches the memory of `peer`.
    params:
      - cp_context_handle_t context
      - cp_device_handle_t device
      - cp_device_handle_t peer
      - cp_peer_info_t* info [out]

  - name: cpContextSetPeerAccess
    id: 104
    feature: PEER_ACCESS
    doc: |
      Lets `device` reach the memory of `peer`, or makes the context's later work do without. It starts off where
      it has a cost, as on cuda and hip. The driver's own switch is never turned off.
    params:
      - cp_context_handle_t context
      - cp_device_handle_t device
      - cp_device_handle_t peer
      - bool on

  - name: cpMemExport
    id: 105
    feature: MEMORY_EXPORT
    doc: |
      A ticket with which other processes of this machine and user can import an exportable allocation. The caller
      sends it, and frees the memory only after every import is freed.
    params:
      - cp_context_handle_t context
      - const void* pointer: The allocation's start.
      - const void** ticket [out]: At most 256 bytes. They live as long as the allocation.
      - size_t* ticket_size [out]

  - name: cpMemImport
    id: 106
    feature: MEMORY_EXPORT
    doc: Maps the allocation of another process, until cpMemFree.
    params:
      - cp_context_handle_t context
      - const cp_import_desc_t* desc
      - void** pointer [out, allocates]
