title: Adapters
order: 1
doc: |
  An adapter is one backend. The loader finds libcp_adapter_NAME.so on CP_ADAPTER_PATH and beside itself, and
  CP_ADAPTER selects among them. An unselected adapter is never loaded.

handles:
  - name: adapter
    owner: loader
    doc: A backend. It lives as long as the process.

enums:
  - name: cp_adapter_state_t
    prefix: CP_ADAPTER_STATE
    doc: What became of an adapter.
    values:
      - READY = 0: It has devices.
      - NOT_SELECTED = 1: CP_ADAPTER leaves it out.
      - NO_DEVICE = 2: It found no hardware.
      - FAILED = 3: It or its driver did not load.

structs:
  - name: cp_adapter_info_t
    kind: record
    doc: An adapter's state.
    fields:
      - const char* name
      - const char* path
      - cp_adapter_state_t state
      - const char* reason: Why it is not ready; if it is, why it left devices out, or empty.
      - uint32_t device_count: The devices that CP_ADAPTER selects.
      - const cp_device_handle_t* devices [count=device_count]

functions:
  - name: cpListAdapters
    id: 3
    by: loader
    doc: Every adapter that was found, selected or not. This loads none of them.
    params:
      - uint32_t* count [out]
      - const cp_adapter_handle_t** adapters [out, count=count]

  - name: cpAdapterGetInfo
    id: 4
    by: loader
    doc: Starts the adapter if it is selected, and tells what came of that.
    params:
      - cp_adapter_handle_t adapter
      - cp_adapter_info_t* info [out]
