// HIP's calls about graphs and captures, with the weaknesses of ROCm 6.
#include "state.hpp"

namespace cp::hip {
namespace {

using Graphs = Live<stand_in::Graph>;
using Executables = Live<stand_in::Executable>;

static_assert(capture_relaxed == stand_in::relaxed_mode);

template <class Make>
Result add_node(GraphNode** node, Graph* handle, GraphNode* const* after, size_t count, Make make) {
  return result_of([&] {
    stand_in::Graph& graph = Graphs::get(handle);
    // A node's handle is its number.
    rule(graph.nodes.empty() ? count == 0
                             : count == 1 && reinterpret_cast<size_t>(*after) == graph.nodes.size(),
         invalid_value, "a node of a graph does not follow the one before");
    graph.nodes.push_back(make());
    *node = reinterpret_cast<GraphNode*>(graph.nodes.size());
  });
}

}  // namespace

size_t stand_in_captures_begun() { return stand_in::captures_begun(); }

Result hipThreadExchangeStreamCaptureMode(int* mode) {
  *mode = stand_in::exchange_capture_mode(*mode);
  return success;
}

Result hipDeviceSynchronize() {
  return result_of([] {
    stand_in::require_no_captures("a wait for the device spoils the captures under way");
    stand_in::wait_for_device(current_device());
  });
}

Result hipStreamBeginCapture(Stream* stream, int mode) {
  return result_of([&] {
    rule(stream, invalid_value, "the default stream is captured");
    stand_in::begin_capture(stream_of_current_device(stream), mode);
  });
}

Result hipStreamEndCapture(Stream* stream, Graph** graph) {
  return result_of([&] { *graph = reinterpret_cast<Graph*>(&stand_in::end_capture(stream_of(stream))); });
}

Result hipGraphCreate(Graph** graph, unsigned flags) {
  return result_of([&] {
    rule(flags == 0, invalid_value, "a graph's flags are not 0");
    Graphs::add(graph, std::make_unique<stand_in::Graph>(stand_in::Graph{current_device()}));
  });
}

Result hipGraphAddKernelNode(GraphNode** node, Graph* graph, GraphNode* const* after, size_t count,
                             const KernelNode* launch) {
  return add_node(node, graph, after, count, [&] { return kernel_node(*launch, false); });
}

Result hipGraphAddHostNode(GraphNode** node, Graph* graph, GraphNode* const* after, size_t count,
                           const HostNode* host) {
  return add_node(node, graph, after, count, [&] { return stand_in::host_node(host->function, host->data); });
}

Result hipGraphAddMemsetNode(GraphNode** node, Graph* graph, GraphNode* const* after, size_t count,
                             const FillNode* fill) {
  return add_node(node, graph, after, count, [&] { return fill_node(*fill); });
}

Result hipGraphAddMemcpyNode(GraphNode** node, Graph* graph, GraphNode* const* after, size_t count,
                             const CopyNode* copy) {
  return add_node(node, graph, after, count, [&] { return copy_node(*copy); });
}

Result hipGraphAddMemcpyNode1D(GraphNode** node, Graph* graph, GraphNode* const* after, size_t count,
                               void* to, const void* from, size_t size, int direction) {
  const CopyNode copy{.from = {.start = const_cast<void*>(from), .pitch = size},
                      .to = {.start = to, .pitch = size},
                      .extent = {size, 1, 1},
                      .direction = direction};
  return hipGraphAddMemcpyNode(node, graph, after, count, &copy);
}

Result hipStreamIsCapturing(Stream* stream, int* status) {
  return result_of([&] { *status = stream_of(stream).capture != nullptr; });
}

Result hipStreamGetCaptureInfo(Stream* stream, int* status, unsigned long long* id) {
  return result_of([&] {
    const stand_in::Graph* capture = stream_of(stream).capture;
    *status = capture != nullptr;
    if (capture) *id = capture->capture_id;
  });
}

Result hipGraphDestroy(Graph* graph) {
  return result_of([&] { Graphs::take(graph); });
}

Result hipGraphInstantiateWithFlags(GraphExec** executable, Graph* handle, unsigned long long flags) {
  return result_of([&] {
    const stand_in::Graph& graph = Graphs::get(handle);
    rule(flags == 0 && graph.device == current_device(), invalid_value,
         "the graph is not of the current device, or the flags are not 0");
    Executables::add(executable, std::make_unique<stand_in::Executable>()).graph =
        std::make_shared<stand_in::Graph>(graph);
  });
}

Result hipGraphLaunch(GraphExec* executable, Stream* stream) {
  return result_of([&] { Executables::get(executable).launch(stream_of_current_device(stream)); });
}

Result hipGraphExecDestroy(GraphExec* handle) {
  return result_of([&] {
    const stand_in::Executable& executable = Executables::get(handle);
    rule(!executable.running(), invalid_value, "an executable graph is destroyed before its launches end");
    rule(executable.graph->device == current_device(), invalid_device,
         "the graph is not of the current device, whose memory its arguments are freed as");
    Executables::take(handle);
  });
}

}  // namespace cp::hip
