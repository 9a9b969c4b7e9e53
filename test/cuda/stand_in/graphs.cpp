// CUDA's calls about captures and graphs.
#include "state.hpp"

using namespace stand_in;

// The application's destructor runs when the last holder of `object` ends.
struct CUuserObject_st {
  std::shared_ptr<void> object;
};

namespace {

static_assert(CU_STREAM_CAPTURE_MODE_RELAXED == relaxed_mode);

CUstreamCaptureStatus status_of(const Graph* capture) {
  if (!capture) return CU_STREAM_CAPTURE_STATUS_NONE;
  return is_spoiled(*capture) ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

[[gnu::noinline]] CUresult capture_status(CUstream stream, CUstreamCaptureStatus* status) {
  return static_cast<CUresult>(result_of([&] { *status = status_of(stream_of(stream).capture); }));
}

std::shared_ptr<const Graph> copy_for(int device, CUgraph handle) {
  const Graph& graph = Live<Graph>::get(handle);
  rule(graph.device == device, CUDA_ERROR_INVALID_VALUE, "the graph is not of the current context");
  return std::make_shared<Graph>(graph);
}

}  // namespace

size_t stand_in::live_user_objects() { return Live<CUuserObject_st>::count(); }

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  return call("cuStreamBeginCapture", plain, [&](Call&) { begin_capture(Live<Stream>::get(stream), mode); });
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  *graph = nullptr;
  return call("cuStreamEndCapture", gives_back,
              [&](Call&) { *graph = reinterpret_cast<CUgraph>(&end_capture(stream_of(stream))); });
}
// Optimised, since these instructions count as libcp's when a launch is measured.
[[gnu::optimize("O2")]] CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  *status = CU_STREAM_CAPTURE_STATUS_NONE;
  return idle ? CUDA_SUCCESS : capture_status(stream, status);
}
// The adapter binds it by the name that older drivers have too.
#undef cuStreamGetCaptureInfo_v2
extern "C" [[gnu::visibility("default")]] CUresult cuStreamGetCaptureInfo_v2(CUstream stream,
                                                                             CUstreamCaptureStatus* status,
                                                                             cuuint64_t* id, CUgraph* graph,
                                                                             const CUgraphNode**, size_t*) {
  return call("cuStreamGetCaptureInfo", plain, [&](Call&) {
    Graph* const capture = stream_of(stream).capture;
    *status = status_of(capture);
    *id = capture ? capture->capture_id : 0;
    if (graph) *graph = reinterpret_cast<CUgraph>(capture);
  });
}
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  *mode = static_cast<CUstreamCaptureMode>(exchange_capture_mode(*mode));
  return CUDA_SUCCESS;
}

// An object has one reference, which moves to a graph.
CUresult cuUserObjectCreate(CUuserObject* object, void* pointer, CUhostFn destructor, unsigned, unsigned) {
  return call("cuUserObjectCreate", plain, [&](Call&) {
    Live<CUuserObject_st>::add(object, std::make_unique<CUuserObject_st>())
        .object.reset(pointer, [=](void* own) { call_back(destructor, own); });
  });
}
CUresult cuUserObjectRelease(CUuserObject object, unsigned) {
  return call("cuUserObjectRelease", gives_back, [&](Call&) { Live<CUuserObject_st>::take(object); });
}
CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned count, unsigned flags) {
  return call("cuGraphRetainUserObject", plain, [&](Call&) {
    rule(count == 1 && flags == CU_GRAPH_USER_OBJECT_MOVE, CUDA_ERROR_NOT_SUPPORTED,
         "a graph does not take over a user object's one reference");
    Live<Graph>::get(graph).user_objects.push_back(Live<CUuserObject_st>::take(object)->object);
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return call("cuGraphDestroy", gives_back, [&](Call&) { Live<Graph>::take(graph); });
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long) {
  return call("cuGraphInstantiate", needs_context, [&](Call& entry) {
    Live<Executable>::add(executable,
                          std::make_unique<Executable>(Executable{copy_for(entry.device, graph)}));
  });
}
// Launches that are under way keep the graph that they began with.
CUresult cuGraphExecUpdate(CUgraphExec handle, CUgraph graph, CUgraphExecUpdateResultInfo*) {
  return call("cuGraphExecUpdate", needs_context, [&](Call& entry) {
    Executable& executable = Live<Executable>::get(handle);
    auto updated = copy_for(entry.device, graph);
    expect(updated->nodes.size() == executable.graph->nodes.size(), CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    executable.graph = std::move(updated);
  });
}
CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return call("cuGraphExecDestroy", gives_back, [&](Call&) { Live<Executable>::take(executable); });
}
CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream) {
  return call("cuGraphLaunch", plain, [&](Call& entry) {
    const Executable& executable = Live<Executable>::get(handle);
    entry.detail = executable.graph->calls;
    executable.launch(working_stream(stream, entry));
  });
}
