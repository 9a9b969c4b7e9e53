// A graph is nodes and their order. Only its executable, a list of the nodes, reaches libcp.
#pragma once

#include "frontends/runtime/handles.hpp"
#include "frontends/runtime/operation.hpp"

namespace cp::runtime_api {

struct Node {
  cudaGraphNodeType type() const;

  Graph* graph;
  size_t index;  // In its graph.
  const Device* device;
  Operation operation;
  std::vector<Node*> after;
};

// As in CUDA, one thread at a time may use a graph.
struct Graph {
  Node& add(const Device& device, Operation operation, std::vector<Node*> after);
  std::shared_ptr<Graph> clone() const;
  // The nodes in an order in which they can run. It fails if they have a cycle.
  std::vector<const Node*> in_order() const;

  std::deque<Node> nodes;
};

using Graphs = Handles<cudaGraph_t, Graph, cudaErrorInvalidValue>;

inline cudaGraphNode_t handle_of(const Node& node) {
  return reinterpret_cast<cudaGraphNode_t>(const_cast<Node*>(&node));
}
inline Node& node_of(cudaGraphNode_t handle) { return at(reinterpret_cast<Node*>(handle)); }

Launch launch_of(const cudaKernelNodeParams& given, const Device& device);

}  // namespace cp::runtime_api
