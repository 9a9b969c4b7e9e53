title: Graphs
order: 21
doc: |
  A graph is a queue's commands, recorded once and replayed often. Launches, copies, fills, prefetches, host
  functions, variable transfers and other graphs can be recorded. Events, waits, allocations and frees cannot: a
  recording queue refuses them. Arguments are copied when they are recorded, and memory is read at each replay.
  A graph keeps the builds that it was recorded with.

handles:
  - name: graph
    counted: true
    doc: Recorded commands for one device. It may be released while it runs.

structs:
  - name: cp_graph_info_t
    kind: record
    doc: What a graph holds.
    fields:
      - uint32_t command_count
      - uint32_t launch_count
      - bool native: A replay is one call of the driver. Pageable memory and prefetches prevent that.

functions:
  - name: cpQueueBeginRecording
    id: 92
    feature: GRAPHS
    doc: Makes the queue record its commands instead of running them.
    params:
      - cp_queue_handle_t queue

  - name: cpQueueEndRecording
    id: 93
    feature: GRAPHS
    doc: Ends the recording.
    params:
      - cp_queue_handle_t queue
      - cp_graph_handle_t* graph [out]

  - name: cpGraphRetain
    id: 94
    doc: Adds a reference.
    params:
      - cp_graph_handle_t graph [retains]

  - name: cpGraphRelease
    id: 95
    doc: Drops a reference.
    params:
      - cp_graph_handle_t graph [releases]

  - name: cpGraphGetInfo
    id: 96
    doc: Describes the graph.
    params:
      - cp_graph_handle_t graph
      - cp_graph_info_t* info [out]

  - name: cpGraphSetLaunch
    id: 97
    doc: Replaces a launch, to change its arguments, shape or variant. Replays that are already enqueued keep the old.
    params:
      - cp_graph_handle_t graph
      - uint32_t index: Among the graph's launches, in the order recorded.
      - cp_kernel_handle_t kernel
      - const cp_launch_desc_t* desc

  - name: cpEnqueueGraph
    id: 98
    doc: Replays a graph on any queue of its device and context.
    params:
      - cp_queue_handle_t queue
      - cp_graph_handle_t graph
