// Graphs, with the weaknesses of ROCm 6.
#include <atomic>
#include <utility>

#include "state.hpp"

namespace cp::hip {

struct Graph {
  int device;
  std::vector<Stream::Node> nodes;
};

struct GraphExec {
  explicit GraphExec(Graph graph) : graph(std::move(graph)) {}
  const Graph graph;
  std::atomic<int> running = 0;
};

namespace {

std::atomic<int> captures = 0;

}  // namespace

void Stream::submit(Node node) {
  if (capture) return capture->nodes.push_back(std::move(node));
  node(*this);
}

void require_no_capture() {
  rule(captures == 0, capture_unsupported, "a wait for the device spoils the captures under way");
}

Result hipStreamBeginCapture(Stream* handle, int mode) {
  return call([&] {
    Stream& stream = stream_of_current_device(handle);
    rule(handle && !stream.capture && mode == capture_relaxed, invalid_value,
         "the stand-in captures a stream that is not the default one, once, in the relaxed mode");
    stream.capture = Live<Graph>::add(std::make_unique<Graph>(Graph{stream.device}));
    ++captures;
  });
}

Result hipStreamEndCapture(Stream* stream, Graph** graph) {
  return call([&] {
    *graph = &Live<Graph>::get(std::exchange(stream_of(stream).capture, nullptr));
    --captures;
  });
}

Result hipStreamIsCapturing(Stream* stream, int* status) {
  return call([&] { *status = stream_of(stream).capture != nullptr; });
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
