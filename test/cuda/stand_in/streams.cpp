// Streams, events and graphs. Work is over as soon as it is enqueued, but for host functions that run aside.
#include <utility>

#include "state.hpp"

using namespace stand_in;

struct CUevent_st {
  CUcontext context;
  bool timed;
  bool captured = false;
  std::shared_future<void> busy{};  // Its stream's, when it was recorded.
};

struct CUgraphExec_st {
  std::vector<Call> nodes;
  std::vector<std::shared_ptr<void>> user_objects;
};

struct CUuserObject_st {
  std::shared_ptr<void> object;
};

namespace {

CUresult on_stream(const char* function, CUstream stream, const std::function<void()>& work = [] {}) {
  return call(function, plain, [&](Call& record) { return enqueue(stream, record, work); });
}

bool host_functions_aside = false;

CUgraph capture_of(CUstream stream) { return state().objects.contains(stream) ? stream->capture : nullptr; }

std::shared_future<void> busy_of(CUstream stream) {
  return state().objects.contains(stream) ? stream->busy : std::shared_future<void>();
}

CUresult spoil(CUgraph_st& capture) {
  capture.invalidated = true;
  return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

CUresult outcome(const std::shared_future<void>& busy, bool wait) {
  if (busy.valid() && wait) busy.wait();
  const bool done = !busy.valid() || busy.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  return done ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult settle(const char* function, CUstream stream, bool wait) {
  std::shared_future<void> busy;
  const CUresult result = call(function, gives_back | unsafe, [&](Call& record) {
    if (CUgraph capture = capture_of(stream)) return spoil(*capture);
    return enqueue(stream, record, [&] { busy = busy_of(stream); });
  });
  return result ? result : outcome(busy, wait);
}

CUresult on_event(const char* function, CUevent event, bool wait) {
  std::shared_future<void> busy;
  const CUresult result = call(function, unsafe, [&](Call&) {
    if (!state().objects.contains(event)) return CUDA_ERROR_INVALID_HANDLE;
    if (event->captured && invalidate_captures(false)) return CUDA_ERROR_CAPTURED_EVENT;
    busy = event->busy;
    return state().lasting;
  });
  return result ? result : outcome(busy, wait);
}

[[gnu::noinline]] CUresult capture_status(CUstream stream, CUstreamCaptureStatus* status) {
  const std::scoped_lock lock(state().mutex);
  const CUgraph_st* capture = capture_of(stream);
  *status = !capture               ? CU_STREAM_CAPTURE_STATUS_NONE
            : capture->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                   : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  return context_of(stream) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

}  // namespace

void stand_in_run_host_functions_aside() { host_functions_aside = true; }

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return call("cuStreamCreate", needs_context, [&](Call&) { return create(stream, {current_context()}); });
}
CUresult cuStreamDestroy(CUstream stream) {
  return call("cuStreamDestroy", gives_back,
              [&](Call&) { return capture_of(stream) ? spoil(*stream->capture) : destroy(stream); });
}
CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return call("cuStreamGetCtx", plain, [&](Call&) {
    *context = context_of(stream);
    return *context ? state().lasting : CUDA_ERROR_INVALID_CONTEXT;
  });
}
CUresult cuStreamQuery(CUstream stream) { return settle("cuStreamQuery", stream, false); }
CUresult cuStreamSynchronize(CUstream stream) { return settle("cuStreamSynchronize", stream, true); }
CUresult cuStreamWaitEvent(CUstream stream, CUevent, unsigned) {
  return on_stream("cuStreamWaitEvent", stream);
}
CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return on_stream("cuLaunchHostFunc", stream, [&] {
    if (!host_functions_aside || !stream) return function(data);
    stream->busy = std::async(std::launch::async, [=, before = stream->busy] {
      if (before.valid()) before.wait();
      function(data);
    });
    state().host_functions.push_back(stream->busy);
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return call("cuEventCreate", needs_context,
              [&](Call&) { return create(event, {current_context(), !(flags & CU_EVENT_DISABLE_TIMING)}); });
}
CUresult cuEventDestroy(CUevent event) {
  return call("cuEventDestroy", gives_back, [&](Call&) { return destroy(event); });
}
CUresult cuEventRecord(CUevent event, CUstream stream) {
  if (idle) return CUDA_SUCCESS;
  return call("cuEventRecord", plain, [&](Call& record) {
    if (event->context != context_of(stream)) return CUDA_ERROR_INVALID_HANDLE;
    event->captured = capture_of(stream) != nullptr;
    return enqueue(stream, record, [&] { event->busy = busy_of(stream); });
  });
}
CUresult cuEventQuery(CUevent event) { return on_event("cuEventQuery", event, false); }
CUresult cuEventSynchronize(CUevent event) { return on_event("cuEventSynchronize", event, true); }

#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  *milliseconds = 1;
  return start->timed && end->timed ? on_event("cuEventElapsedTime", end, false) : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  return call("cuStreamBeginCapture", plain, [&](Call&) {
    static cuuint64_t last_id = 0;
    if (stream->capture) return CUDA_ERROR_ILLEGAL_STATE;
    create(&stream->capture, {.id = ++last_id, .strict = mode != CU_STREAM_CAPTURE_MODE_RELAXED});
    state().captures.insert(stream->capture);
    return CUDA_SUCCESS;
  });
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return call("cuStreamEndCapture", gives_back, [&](Call&) {
    *graph = capture_of(stream);
    if (!state().captures.erase(*graph)) return CUDA_ERROR_ILLEGAL_STATE;
    stream->capture = nullptr;
    if (!(*graph)->invalidated) return CUDA_SUCCESS;
    destroy(std::exchange(*graph, nullptr));
    return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  });
}
// Optimised, since these instructions count as libcp's when a launch is measured.
[[gnu::optimize("O2")]] CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  *status = CU_STREAM_CAPTURE_STATUS_NONE;
  return idle ? CUDA_SUCCESS : capture_status(stream, status);
}
#undef cuStreamGetCaptureInfo_v2
extern "C" CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                                              CUgraph* graph, const CUgraphNode**, size_t*) {
  return call("cuStreamGetCaptureInfo", plain, [&](Call&) {
    CUgraph capture = capture_of(stream);
    if (graph) *graph = capture;
    *id = capture ? capture->id : 0;
    return capture_status(stream, status);
  });
}
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(*mode, thread_mode);
  return CUDA_SUCCESS;
}

// An object has one reference, which moves to a graph.
CUresult cuUserObjectCreate(CUuserObject* object, void* pointer, CUhostFn destructor, unsigned, unsigned) {
  return call("cuUserObjectCreate", plain, [&](Call&) { return create(object, {{pointer, destructor}}); });
}
CUresult cuUserObjectRelease(CUuserObject object, unsigned) {
  return call("cuUserObjectRelease", gives_back, [&](Call&) { return destroy(object); });
}
CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned count, unsigned flags) {
  return call("cuGraphRetainUserObject", plain, [&](Call&) {
    if (count != 1 || flags != CU_GRAPH_USER_OBJECT_MOVE) return CUDA_ERROR_NOT_SUPPORTED;
    graph->user_objects.push_back(object->object);
    return destroy(object);
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return call("cuGraphDestroy", gives_back, [&](Call&) { return destroy(graph); });
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long) {
  return call("cuGraphInstantiate", needs_context,
              [&](Call&) { return create(executable, {graph->nodes, graph->user_objects}); });
}
CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo*) {
  return call("cuGraphExecUpdate", needs_context, [&](Call&) {
    if (graph->nodes.size() != executable->nodes.size()) return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    executable->nodes = graph->nodes;
    return CUDA_SUCCESS;
  });
}
CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return call("cuGraphExecDestroy", gives_back, [&](Call&) { return destroy(executable); });
}
CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return call("cuGraphLaunch", plain, [&](Call& record) {
    for (const Call& node : executable->nodes) record.detail += node.function + " " + node.detail + ";";
    return enqueue(stream, record, [] {});
  });
}
