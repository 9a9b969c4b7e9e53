title: Events
order: 7
doc: An event marks one point of one queue, once. Commands make no event unless one is asked for.

handles:
  - name: event
    counted: true
    doc: A point in a queue. It may be released before it completes.

flags:
  - name: cp_event_flags_t
    prefix: CP_EVENT
    doc: What an event records.
    values:
      - TIMED = 0 [feature=EVENT_TIMING]: The time at which it completes.

functions:
  - name: cpEnqueueRecordEvent
    id: 38
    doc: Makes an event that completes when everything enqueued so far has.
    params:
      - cp_queue_handle_t queue
      - cp_event_flags_t flags
      - cp_event_handle_t* event [out]

  - name: cpEnqueueWaitEvent
    id: 39
    doc: Holds back the queue's later commands until an event of the same context completes.
    params:
      - cp_queue_handle_t queue
      - cp_event_handle_t event

  - name: cpEventRetain
    id: 40
    doc: Adds a reference.
    params:
      - cp_event_handle_t event [retains]

  - name: cpEventRelease
    id: 41
    doc: Drops a reference.
    params:
      - cp_event_handle_t event [releases]

  - name: cpEventWait
    id: 42
    doc: Waits until the event completes.
    params:
      - cp_event_handle_t event

  - name: cpEventIsDone
    id: 43
    doc: Whether the event has completed.
    params:
      - cp_event_handle_t event
      - bool* done [out]

  - name: cpEventGetElapsed
    id: 44
    feature: EVENT_TIMING
    doc: The time between two timed events of one device. NOT_READY until both have completed.
    params:
      - cp_event_handle_t start
      - cp_event_handle_t end
      - double* seconds [out]

  - name: cpEventGetNative
    id: 45
    feature: NATIVE_HANDLES
    doc: The driver's own event, a CUevent on cuda. It is valid until the event's last release.
    params:
      - cp_event_handle_t event
      - void** native [out]

  - name: cpEventImportNative
    id: 46
    feature: NATIVE_HANDLES
    doc: Makes an event over the driver's own. The caller keeps that one alive meanwhile.
    params:
      - cp_context_handle_t context
      - cp_device_handle_t device
      - void* native
      - cp_event_flags_t flags: What the native event records.
      - cp_event_handle_t* event [out]
