// Graphs, with the weaknesses of ROCm 6.
#include <atomic>
#include <utility>

#include "state.hpp"

namespace cp::hip {

struct Graph {
  int device;
  bool strict = false;  // It is captured in a mode that is not relaxed.
  size_t capture_id = 0;
  std::vector<Stream::Node> nodes;
};

struct GraphExec {
  explicit GraphExec(Graph graph) : graph(std::move(graph)) {}
  const Graph graph;
  std::atomic<int> running = 0;
};

namespace {

std::atomic<int> captures = 0;
std::atomic<int> strict_captures = 0;
std::atomic<size_t> captures_begun = 0;
thread_local int thread_mode = 0;

template <class Make>
Result add_node(GraphNode** node, Graph* handle, GraphNode* const* after, size_t count, Make make) {
  return call([&] {
    Graph& graph = Live<Graph>::get(handle);
    // A node's handle is its number.
    rule(graph.nodes.empty() ? count == 0
                             : count == 1 && reinterpret_cast<size_t>(*after) == graph.nodes.size(),
         invalid_value, "a node of a graph does not follow the one before");
    graph.nodes.push_back(make());
    *node = reinterpret_cast<GraphNode*>(graph.nodes.size());
  });
}

}  // namespace

void Stream::submit(Node node) {
  if (Graph* graph = capture) return graph->nodes.push_back(std::move(node));
  node(*this);
}

void require_relaxed() {
  rule(strict_captures == 0 || thread_mode == capture_relaxed, capture_unsupported,
       "a call spoils the captures under way, since the thread's mode is not relaxed");
}

size_t stand_in_captures_begun() { return captures_begun; }

Result hipThreadExchangeStreamCaptureMode(int* mode) {
  std::swap(*mode, thread_mode);
  return success;
}

Result hipDeviceSynchronize() {
  return call([] {
    rule(captures == 0, capture_unsupported, "a wait for the device spoils the captures under way");
    wait_for_device(current_device());
  });
}

Result hipStreamBeginCapture(Stream* handle, int mode) {
  return call([&] {
    Stream& stream = stream_of_current_device(handle);
    rule(handle && !stream.capture, invalid_value,
         "the stand-in captures a stream that is not the default one, once");
    const bool strict = mode != capture_relaxed;
    stream.capture =
        Live<Graph>::add(std::make_unique<Graph>(Graph{stream.device, strict, ++captures_begun}));
    ++captures;
    strict_captures += strict;
  });
}

Result hipStreamEndCapture(Stream* stream, Graph** graph) {
  return call([&] {
    *graph = &Live<Graph>::get(stream_of(stream).capture.exchange(nullptr));
    --captures;
    strict_captures -= (*graph)->strict;
  });
}

Result hipGraphCreate(Graph** graph, unsigned flags) {
  return call([&] {
    rule(flags == 0, invalid_value, "a graph's flags are not 0");
    *graph = Live<Graph>::add(std::make_unique<Graph>(Graph{current_device()}));
  });
}

Result hipGraphAddKernelNode(GraphNode** node, Graph* graph, GraphNode* const* after, size_t count,
                             const KernelNode* launch) {
  return add_node(node, graph, after, count, [&] { return kernel_node(*launch, false); });
}

Result hipGraphAddHostNode(GraphNode** node, Graph* graph, GraphNode* const* after, size_t count,
                           const HostNode* host) {
  return add_node(node, graph, after, count, [&]() -> Stream::Node {
    return [host = *host](Stream& on) { on.enqueue([=] { host.function(host.data); }); };
  });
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
  return call([&] { *status = stream_of(stream).capture != nullptr; });
}

Result hipStreamGetCaptureInfo(Stream* stream, int* status, unsigned long long* id) {
  return call([&] {
    const Graph* capture = stream_of(stream).capture;
    *status = capture != nullptr;
    if (capture) *id = capture->capture_id;
  });
}

Result hipGraphDestroy(Graph* graph) {
  return call([&] { Live<Graph>::take(graph); });
}

Result hipGraphInstantiateWithFlags(GraphExec** executable, Graph* graph, unsigned long long flags) {
  return call([&] {
    rule(flags == 0 && Live<Graph>::get(graph).device == current_device(), invalid_value,
         "the graph is not of the current device, or the flags are not 0");
    *executable = Live<GraphExec>::add(std::make_unique<GraphExec>(*graph));
  });
}

Result hipGraphLaunch(GraphExec* executable, Stream* handle) {
  return call([&] {
    Stream& stream = stream_of_current_device(handle);
    rule(Live<GraphExec>::get(executable).graph.device == stream.device, invalid_value,
         "the graph is of another device");
    stand_in::count_graph_launch();
    ++executable->running;
    const std::shared_ptr<GraphExec> running(executable, [](GraphExec* ended) { --ended->running; });
    for (const Stream::Node& node : executable->graph.nodes) node(stream);
    stream.enqueue([running] {});
  });
}

Result hipGraphExecDestroy(GraphExec* executable) {
  return call([&] {
    rule(Live<GraphExec>::get(executable).running == 0, invalid_value,
         "an executable graph is destroyed before its launches end");
    rule(executable->graph.device == current_device(), invalid_device,
         "the graph is not of the current device, whose memory its arguments are freed as");
    Live<GraphExec>::take(executable);
  });
}

}  // namespace cp::hip
