#include "frontends/runtime/capture.hpp"

#include <algorithm>

namespace cp::runtime_api {
namespace {

thread_local cudaStreamCaptureMode mode_of_thread = cudaStreamCaptureModeGlobal;

void detach(Stream& stream) {
  stream.capturing = false;
  stream.last_nodes.clear();
  stream.capture.reset();
}

// Returns the graph, whose handle ends with the capture unless the caller adds it again.
std::shared_ptr<Graph> end(Capture& capture) {
  const std::shared_ptr<Capture> kept = capture.streams[0]->capture;
  for (Stream* stream : std::exchange(capture.streams, {})) detach(*stream);
  Graphs::remove(reinterpret_cast<cudaGraph_t>(capture.graph.get()));
  return std::move(capture.graph);
}

// Whether the first stream has waited for all that the others captured.
bool is_joined(const Capture& capture) {
  std::vector<bool> reached(capture.graph->nodes.size());
  for (std::vector<Node*> open = capture.streams[0]->last_nodes; !open.empty();) {
    const Node* node = open.back();
    open.pop_back();
    if (!reached[node->index]) open.insert(open.end(), node->after.begin(), node->after.end());
    reached[node->index] = true;
  }
  return std::ranges::all_of(capture.streams, [&](const Stream* stream) {
    return std::ranges::all_of(stream->last_nodes, [&](const Node* node) { return reached[node->index]; });
  });
}

}  // namespace

void invalidate(Capture& capture, cudaError_t code) {
  capture.invalidated = true;
  refuse(code);
}

void add_to_capture(Stream& stream, Operation operation) {
  const std::scoped_lock lock(order_mutex());
  require(stream.capture && !stream.capture->invalidated, cudaErrorStreamCaptureInvalidated);
  stream.last_nodes = {&stream.capture->graph->add(*stream.device, std::move(operation), stream.last_nodes)};
}

void require_no_capture(const Device& device) {
  const std::scoped_lock lock(order_mutex());
  for (const Stream* stream : streams_of(device)) {
    if (stream->capture) invalidate(*stream->capture, cudaErrorStreamCaptureUnsupported);
  }
}

void join_capture(Stream& stream, const std::shared_ptr<Capture>& capture, const std::vector<Node*>& nodes) {
  if (stream.is_legacy) invalidate(*capture, cudaErrorStreamCaptureImplicit);
  if (stream.capture && stream.capture != capture) {
    stream.capture->invalidated = true;
    invalidate(*capture, cudaErrorStreamCaptureMerge);
  }
  if (!stream.capture) {
    capture->streams.push_back(&stream);
    stream.capture = capture;
    stream.capturing = true;
    stream.open = false;
    Stream* legacy = legacy_stream_of(*stream.device);
    if (legacy && stream.blocks()) legacy->open = false;
  }
  for (Node* node : nodes) {
    if (std::ranges::count(stream.last_nodes, node) == 0) stream.last_nodes.push_back(node);
  }
}

void leave_capture(Stream& stream) {
  if (!stream.capture) return;
  if (stream.capture->streams[0] == &stream) return void(end(*stream.capture));
  std::erase(stream.capture->streams, &stream);
  detach(stream);
}

}  // namespace cp::runtime_api

using namespace cp::runtime_api;

// The stricter modes only forbid calls such as cudaMalloc, which do a capture no harm here.
cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return answer([&] {
    static uint64_t last_id = 0;
    Stream& stream = stream_of(handle);
    require(mode <= cudaStreamCaptureModeRelaxed);
    require(!stream.is_legacy, cudaErrorStreamCaptureUnsupported);
    if (shares_streams)
      refuse(cudaErrorNotSupported,
             "a capture would miss the work of cuBLAS or another of NVIDIA's libraries");
    const std::scoped_lock lock(order_mutex());
    require(!stream.capture, cudaErrorIllegalState);
    const auto capture = std::make_shared<Capture>(Capture{++last_id, std::make_shared<Graph>()});
    Graphs::add(capture->graph);
    join_capture(stream, capture, {});
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return answer([&] {
    Stream& stream = stream_of(handle);
    if (graph) *graph = nullptr;
    std::shared_ptr<Graph> made;
    const std::scoped_lock lock(order_mutex());
    const std::shared_ptr<Capture> capture = stream.capture;
    require(capture != nullptr, cudaErrorIllegalState);
    if (capture->streams[0] != &stream) invalidate(*capture, cudaErrorStreamCaptureUnmatched);
    const bool joined = is_joined(*capture);
    made = end(*capture);
    require(!capture->invalidated, cudaErrorStreamCaptureInvalidated);
    require(joined, cudaErrorStreamCaptureUnjoined);
    if (graph) *graph = Graphs::add(made);
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph, const cudaGraphNode_t** last,
                                     const cudaGraphEdgeData** edges, size_t* count) {
  return answer([&] {
    const Stream& stream = stream_of(handle);
    const std::scoped_lock lock(order_mutex());
    const Capture* capture = stream.capture.get();
    at(status) = !capture               ? cudaStreamCaptureStatusNone
                 : capture->invalidated ? cudaStreamCaptureStatusInvalidated
                                        : cudaStreamCaptureStatusActive;
    if (*status != cudaStreamCaptureStatusActive) return;
    if (id) *id = capture->id;
    if (graph) *graph = reinterpret_cast<cudaGraph_t>(capture->graph.get());
    if (last) *last = reinterpret_cast<const cudaGraphNode_t*>(stream.last_nodes.data());
    if (edges) *edges = nullptr;
    if (count) *count = stream.last_nodes.size();
  });
}

CP_EXPORT cudaError_t cudaStreamGetCaptureInfo_v2(cudaStream_t handle, cudaStreamCaptureStatus* status,
                                                  unsigned long long* id, cudaGraph_t* graph,
                                                  const cudaGraphNode_t** last, size_t* count) {
  return cudaStreamGetCaptureInfo(handle, status, id, graph, last, nullptr, count);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t handle, cudaStreamCaptureStatus* status) {
  return cudaStreamGetCaptureInfo(handle, status);
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return answer([&] {
    require(at(mode) <= cudaStreamCaptureModeRelaxed);
    std::swap(*mode, mode_of_thread);
  });
}
