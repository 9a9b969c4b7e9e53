// Streams, events and graphs. Work is over as soon as it is enqueued.
#include <utility>

#include "state.hpp"

using namespace stand_in;

struct CUevent_st {
  CUcontext context;
  bool timed;
};

struct CUgraphExec_st {
  std::vector<Call> nodes;
};

namespace {

CUresult on_stream(const char* function, CUstream stream, const std::function<void()>& work = [] {}) {
  return call(function, plain, [&](Call& record) { return enqueue(stream, record, work); });
}

CUresult settle(const char* function, CUstream stream) {
  return call(function, gives_back, [&](Call& record) {
    if (state().objects.contains(stream) && stream->capture) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    return enqueue(stream, record, [] {});
  });
}

CUresult on_event(const char* function, CUevent event) {
  return call(function, plain, [&](Call&) {
    return state().objects.contains(event) ? state().lasting : CUDA_ERROR_INVALID_HANDLE;
  });
}

}  // namespace

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return call("cuStreamCreate", needs_context, [&](Call&) { return create(stream, {current_context()}); });
}
CUresult cuStreamDestroy(CUstream stream) {
  return call("cuStreamDestroy", gives_back, [&](Call&) { return destroy(stream); });
}
CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return on_stream("cuStreamGetCtx", stream, [&] { *context = context_of(stream); });
}
CUresult cuStreamQuery(CUstream stream) { return settle("cuStreamQuery", stream); }
CUresult cuStreamSynchronize(CUstream stream) { return settle("cuStreamSynchronize", stream); }
CUresult cuStreamWaitEvent(CUstream stream, CUevent, unsigned) {
  return on_stream("cuStreamWaitEvent", stream);
}
CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return on_stream("cuLaunchHostFunc", stream, [&] { function(data); });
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
    return event->context == context_of(stream) ? enqueue(stream, record, [] {}) : CUDA_ERROR_INVALID_HANDLE;
  });
}
CUresult cuEventQuery(CUevent event) { return on_event("cuEventQuery", event); }
CUresult cuEventSynchronize(CUevent event) { return on_event("cuEventSynchronize", event); }

#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  *milliseconds = 1;
  return start->timed && end->timed ? on_event("cuEventElapsedTime", end) : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  return call("cuStreamBeginCapture", plain, [&](Call&) {
    return stream->capture ? CUDA_ERROR_ILLEGAL_STATE : create(&stream->capture, {});
  });
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return call("cuStreamEndCapture", gives_back, [&](Call&) {
    *graph = std::exchange(stream->capture, nullptr);
    return *graph ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_STATE;
  });
}
CUresult cuGraphDestroy(CUgraph graph) {
  return call("cuGraphDestroy", gives_back, [&](Call&) { return destroy(graph); });
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long) {
  return call("cuGraphInstantiate", needs_context, [&](Call&) { return create(executable, {graph->nodes}); });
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
