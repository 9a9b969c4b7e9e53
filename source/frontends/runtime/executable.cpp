// Executable graphs. The nodes run one after another, as one graph of libcp's where that can hold them.
#include <algorithm>

#include "frontends/runtime/graph.hpp"
#include "frontends/runtime/stream.hpp"

namespace cp::runtime_api {
namespace {

using Recording = detail::Counted<cp_graph_handle_t, cpGraphRetain, cpGraphRelease>;

struct Executable {
  // Finds the steps in the graph, and records them if they are of one device and use no event.
  void prepare();
  void launch(Stream& stream);

  std::mutex mutex;
  std::shared_ptr<Graph> graph;
  const Graph* original = nullptr;  // Only to compare with: its nodes name this one's.
  bool prepared = false;
  std::vector<const Node*> steps;
  Recording recording;
  cp::Event last_launch;  // Launches of one executable never overlap.
  uint64_t last_stream = 0;
};

using Executables = Handles<cudaGraphExec_t, Executable, cudaErrorInvalidValue>;

void add_steps(const Graph& graph, std::vector<const Node*>& steps) {
  for (const Node* node : graph.in_order()) {
    if (const auto* inner = std::get_if<Subgraph>(&node->operation)) {
      add_steps(**inner, steps);
    } else if (!std::holds_alternative<Nothing>(node->operation)) {
      steps.push_back(node);
    }
  }
}

void Executable::prepare() {
  if (prepared) return;
  steps.clear();
  recording = {};
  add_steps(*graph, steps);
  const auto recordable = [&](const Node* node) {
    const auto* launch = std::get_if<Launch>(&node->operation);
    const bool takes_turns = launch && (launch->shape.flags & CP_LAUNCH_COOPERATIVE);
    return node->device == steps[0]->device && node->type() <= cudaGraphNodeTypeHost && !takes_turns;
  };
  if (!steps.empty() && std::ranges::all_of(steps, recordable)) {
    const Device& device = *steps[0]->device;
    for (const Node* node : steps) {
      // A build may need the spare queue too.
      if (const auto* launch = std::get_if<Launch>(&node->operation)) kernel_at(launch->function, device);
    }
    const SpareQueue queue(device);
    check(cpQueueBeginRecording(queue.get()));
    const cudaError_t code = answer([&] {
      for (const Node* node : steps) enqueue(queue.get(), device, node->operation);
    });
    Recording made(fetch<cp_graph_handle_t>(cpQueueEndRecording, queue.get()));
    require(code == cudaSuccess, code);
    recording = std::move(made);
  }
  prepared = true;
}

// Runs `work` on another device, in its place in the order of `queue`.
template <class Work>
void run_on(const Device& device, cp_queue_handle_t queue, Work work) {
  const auto follow = [](cp_queue_handle_t waiter, cp_queue_handle_t leader) {
    check(cpEnqueueWaitEvent(waiter,
                             cp::Event(fetch<cp_event_handle_t>(cpEnqueueRecordEvent, leader, 0)).get()));
  };
  const SpareQueue other(device);
  follow(other.get(), queue);
  work(other.get());
  follow(queue, other.get());
}

void Executable::launch(Stream& stream) {
  const std::scoped_lock lock(mutex);
  if (stream.capturing) return submit(stream, Subgraph(graph->clone()));
  prepare();
  in_order(stream, [&](cp_queue_handle_t queue) {
    if (last_launch && last_stream != stream.id) check(cpEnqueueWaitEvent(queue, last_launch.get()));
    if (recording && steps[0]->device == stream.device) {
      check(cpEnqueueGraph(queue, recording.get()));
    } else {
      for (const Node* node : steps) {
        const auto work = [&](cp_queue_handle_t on) { enqueue(on, *node->device, node->operation); };
        node->device == stream.device ? work(queue) : run_on(*node->device, queue, work);
      }
    }
    last_launch = cp::Event(fetch<cp_event_handle_t>(cpEnqueueRecordEvent, queue, 0));
    last_stream = stream.id;
  });
}

cudaGraphExecUpdateResultInfo compare(const Graph& old, const Graph& wanted) {
  if (old.nodes.size() != wanted.nodes.size()) return {cudaGraphExecUpdateErrorTopologyChanged};
  for (const Node& node : wanted.nodes) {
    const Node& other = old.nodes[node.index];
    if (!std::ranges::equal(node.after, other.after, {}, &Node::index, &Node::index))
      return {cudaGraphExecUpdateErrorTopologyChanged, handle_of(node)};
    if (node.type() != other.type()) return {cudaGraphExecUpdateErrorNodeTypeChanged, handle_of(node)};
  }
  return {cudaGraphExecUpdateSuccess};
}

}  // namespace
}  // namespace cp::runtime_api

using namespace cp::runtime_api;

// Its two flags ask for what a graph's allocations always do here, and for a hint.
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* handle, cudaGraph_t graph,
                                          unsigned long long flags) {
  return answer([&] {
    require(handle != nullptr);
    if (flags & ~uint64_t{cudaGraphInstantiateFlagAutoFreeOnLaunch | cudaGraphInstantiateFlagUseNodePriority})
      refuse(cudaErrorNotSupported, cp::cat("a graph cannot be instantiated with the flags ", flags));
    const std::shared_ptr<Graph> original = Graphs::find(graph);
    auto executable = std::make_shared<Executable>();
    executable->graph = original->clone();
    executable->original = original.get();
    executable->prepare();
    *handle = Executables::add(std::move(executable));
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* handle, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiateWithFlags(handle, graph, flags);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t handle) {
  return answer([&] { Executables::remove(handle); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t handle, cudaStream_t stream) {
  return answer([&] { Executables::find(handle)->launch(stream_of(stream)); });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t handle, cudaStream_t stream) {
  return answer([&] {
    stream_of(stream);
    const std::shared_ptr<Executable> executable = Executables::find(handle);
    const std::scoped_lock lock(executable->mutex);
    executable->prepare();
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t handle, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* result) {
  return answer([&] {
    at(result) = {cudaGraphExecUpdateError};
    const std::shared_ptr<Executable> executable = Executables::find(handle);
    const std::shared_ptr<Graph> wanted = Graphs::find(graph);
    const std::scoped_lock lock(executable->mutex);
    *result = compare(*executable->graph, *wanted);
    require(result->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
    executable->graph = wanted->clone();
    executable->prepared = false;
  });
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t handle, cudaGraphNode_t node_handle,
                                             const cudaKernelNodeParams* given) {
  return answer([&] {
    const std::shared_ptr<Executable> executable = Executables::find(handle);
    const Node& named = node_of(node_handle);
    const std::scoped_lock lock(executable->mutex);
    require(named.graph == executable->original && named.index < executable->graph->nodes.size());
    Node& node = executable->graph->nodes[named.index];
    at(std::get_if<Launch>(&node.operation)).replace_with(launch_of(at(given), *node.device));
    executable->prepared = false;
  });
}
