// Graphs, and the API's calls that build and read them.
#include "frontends/runtime/graph.hpp"

#include <algorithm>
#include <queue>

namespace cp::runtime_api {
namespace {

template <class Make>
cudaError_t add_node(cudaGraphNode_t* node, cudaGraph_t handle, const cudaGraphNode_t* after, size_t count,
                     Make make) {
  return answer([&] {
    const std::shared_ptr<Graph> graph = Graphs::find(handle);
    require(node && (after || count == 0));
    std::vector<Node*> earlier;
    for (size_t i = 0; i < count; ++i) {
      require(earlier.emplace_back(&node_of(after[i]))->graph == graph.get());
    }
    *node = handle_of(graph->add(current_device(), make(), std::move(earlier)));
  });
}

template <class Wanted>
cudaError_t list_nodes(cudaGraph_t handle, cudaGraphNode_t* nodes, size_t* count, Wanted wanted) {
  return answer([&] {
    const size_t room = at(count);
    size_t found = 0;
    for (const Node& node : Graphs::find(handle)->nodes) {
      if (!wanted(node) || (nodes && found == room)) continue;
      if (nodes) nodes[found] = handle_of(node);
      ++found;
    }
    if (nodes) std::fill(nodes + found, nodes + room, nullptr);
    *count = found;
  });
}

Launch& launch_in(Node& node) { return at(std::get_if<Launch>(&node.operation)); }

}  // namespace

cudaGraphNodeType Node::type() const {
  if (const auto* nothing = std::get_if<Nothing>(&operation)) return nothing->type;
  return static_cast<cudaGraphNodeType>(operation.index());
}

Node& Graph::add(const Device& device, Operation operation, std::vector<Node*> after) {
  return nodes.emplace_back(Node{this, nodes.size(), &device, std::move(operation), std::move(after)});
}

std::shared_ptr<Graph> Graph::clone() const {
  auto made = std::make_shared<Graph>(*this);
  for (Node& node : made->nodes) {
    node.graph = made.get();
    for (Node*& earlier : node.after) earlier = &made->nodes[earlier->index];
  }
  return made;
}

// Of the nodes that are ready, the oldest goes first, so captured work keeps the order of its calls.
std::vector<const Node*> Graph::in_order() const {
  std::vector<size_t> awaited(nodes.size());
  std::vector<std::vector<size_t>> followers(nodes.size());
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (const Node& node : nodes) {
    awaited[node.index] = node.after.size();
    for (const Node* earlier : node.after) followers[earlier->index].push_back(node.index);
    if (node.after.empty()) ready.push(node.index);
  }
  std::vector<const Node*> order;
  while (!ready.empty()) {
    const size_t next = ready.top();
    ready.pop();
    order.push_back(&nodes[next]);
    for (const size_t follower : followers[next]) {
      if (--awaited[follower] == 0) ready.push(follower);
    }
  }
  require(order.size() == nodes.size());
  return order;
}

Launch launch_of(const cudaKernelNodeParams& given, const Device& device) {
  if (given.extra)
    refuse(cudaErrorNotSupported, "a kernel node takes its arguments in kernelParams, not in extra");
  return {given.func, device, {given.gridDim, given.blockDim, given.sharedMemBytes}, given.kernelParams};
}

void enqueue(cp_queue_handle_t queue, const Device& device, const Operation& operation) {
  const auto one = [&]<class Kind>(const Kind& work) {
    if constexpr (std::is_same_v<Kind, cudaHostNodeParams>) {
      check(cpEnqueueHostFunction(queue, work.fn, work.userData));
    } else if constexpr (std::is_same_v<Kind, Subgraph>) {
      for (const Node* node : work->in_order()) enqueue(queue, device, node->operation);
    } else if constexpr (!std::is_same_v<Kind, Nothing>) {
      enqueue(queue, device, work);
    }
  };
  std::visit(one, operation);
}

}  // namespace cp::runtime_api

using namespace cp::runtime_api;

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return answer([&] {
    require(graph && flags == 0);
    *graph = Graphs::add(std::make_shared<Graph>());
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return answer([&] {
    require(clone != nullptr);
    *clone = Graphs::add(Graphs::find(graph)->clone());
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return answer([&] { Graphs::remove(graph); });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return list_nodes(graph, nodes, count, [](const Node&) { return true; });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return list_nodes(graph, nodes, count, [](const Node& node) { return node.after.empty(); });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return answer([&] { at(type) = node_of(node).type(); });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t handle, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to, const cudaGraphEdgeData* /*edges*/,
                                     size_t count) {
  // An edge's data can only let its second node start early.
  return answer([&] {
    const std::shared_ptr<Graph> graph = Graphs::find(handle);
    require(count == 0 || (from && to));
    for (size_t i = 0; i < count; ++i) {
      Node& earlier = node_of(from[i]);
      Node& later = node_of(to[i]);
      require(earlier.graph == graph.get() && later.graph == graph.get() && &earlier != &later);
      require(std::ranges::count(later.after, &earlier) == 0);
      later.after.push_back(&earlier);
    }
  });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                  size_t count) {
  return add_node(node, graph, after, count, [] { return Nothing{}; });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   size_t count, const cudaKernelNodeParams* launch) {
  return add_node(node, graph, after, count, [&] { return launch_of(at(launch), current_device()); });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   size_t count, const cudaMemcpy3DParms* copy) {
  return add_node(node, graph, after, count, [&] { return copy_of(at(copy)); });
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, void* to, const void* from, size_t size,
                                     cudaMemcpyKind kind) {
  return add_node(node, graph, after, count, [&] { return copy_of(to, from, size, kind); });
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   size_t count, const cudaMemsetParams* fill) {
  return add_node(node, graph, after, count, [&] { return fill_of(at(fill)); });
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                 size_t count, const cudaHostNodeParams* call) {
  return add_node(node, graph, after, count, [&] {
    require(at(call).fn != nullptr);
    return *call;
  });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                       size_t count, cudaGraph_t child) {
  return add_node(node, graph, after, count, [&] { return Subgraph(Graphs::find(child)->clone()); });
}

cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                        const cudaGraphNode_t* after, size_t count, cudaEvent_t event) {
  return add_node(node, graph, after, count, [&] { return RecordEvent{event_of(event)}; });
}

cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                      size_t count, cudaEvent_t event) {
  return add_node(node, graph, after, count, [&] { return WaitEvent{event_of(event)}; });
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* given) {
  return answer([&] {
    Launch& launch = launch_in(node_of(node));
    at(given) = {const_cast<void*>(launch.function),
                 launch.shape.grid,
                 launch.shape.block,
                 static_cast<unsigned>(launch.shape.shared_bytes),
                 launch.arguments.data(),
                 nullptr};
  });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t handle, const cudaKernelNodeParams* given) {
  return answer([&] {
    Node& node = node_of(handle);
    launch_in(node).replace_with(launch_of(at(given), *node.device));
  });
}
