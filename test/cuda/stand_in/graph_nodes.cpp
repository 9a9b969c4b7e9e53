// CUDA's calls about the nodes of a graph. A graph here is one chain, so dependencies are not looked at.
#include "modules.hpp"

using namespace stand_in;

// It stays when its graph is destroyed, so that its use can then be refused.
struct CUgraphNode_st {
  Graph* graph;
  size_t index;
  auto operator<=>(const CUgraphNode_st&) const = default;
};

namespace {

CUgraphNode handle_of(Graph& graph, size_t index) {
  static std::mutex mutex;
  static auto& handles = *new std::set<CUgraphNode_st>;
  const std::scoped_lock lock(mutex);
  return const_cast<CUgraphNode>(&*handles.insert({&graph, index}).first);
}

Stream::Node& node_of(CUgraphNode handle) { return Live<Graph>::get(handle->graph).nodes.at(handle->index); }

KernelNode node_from(const CUDA_KERNEL_NODE_PARAMS& given, Call& entry) {
  return {given.func ? given.func : reinterpret_cast<CUfunction>(given.kern),
          {given.gridDimX, given.gridDimY, given.gridDimZ, given.blockDimX, given.blockDimY, given.blockDimZ,
           given.sharedMemBytes},
          given.kernelParams,
          entry.device,
          entry.detail};
}

}  // namespace

CUresult cuGraphCreate(CUgraph* graph, unsigned) {
  return call("cuGraphCreate", needs_context,
              [&](Call& entry) { Live<Graph>::add(graph, std::make_unique<Graph>(Graph{entry.device})); });
}
CUresult cuGraphClone(CUgraph* copy, CUgraph graph) {
  return call("cuGraphClone", plain,
              [&](Call&) { Live<Graph>::add(copy, std::make_unique<Graph>(Live<Graph>::get(graph))); });
}
CUresult cuGraphNodeFindInClone(CUgraphNode* found, CUgraphNode node, CUgraph copy) {
  return call("cuGraphNodeFindInClone", plain,
              [&](Call&) { *found = handle_of(Live<Graph>::get(copy), node->index); });
}
CUresult cuGraphGetNodes(CUgraph handle, CUgraphNode* nodes, size_t* count) {
  return call("cuGraphGetNodes", plain, [&](Call&) {
    Graph& graph = Live<Graph>::get(handle);
    *count = nodes ? std::min(*count, graph.nodes.size()) : graph.nodes.size();
    for (size_t index = 0; nodes && index < *count; ++index) nodes[index] = handle_of(graph, index);
  });
}
// It tells only kernels from the rest.
CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  return call("cuGraphNodeGetType", plain, [&](Call&) {
    *type = node_of(node).target<KernelNode>() ? CU_GRAPH_NODE_TYPE_KERNEL : CU_GRAPH_NODE_TYPE_EMPTY;
  });
}

CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph handle, const CUgraphNode*, size_t,
                              const CUDA_KERNEL_NODE_PARAMS* parameters) {
  return call("cuGraphAddKernelNode", needs_context, [&](Call& entry) {
    Graph& graph = Live<Graph>::get(handle);
    graph.nodes.emplace_back(node_from(*parameters, entry));
    *node = handle_of(graph, graph.nodes.size() - 1);
  });
}
CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* parameters) {
  return call("cuGraphKernelNodeGetParams", plain, [&](Call&) {
    const KernelNode* const kernel = node_of(node).target<KernelNode>();
    rule(kernel, CUDA_ERROR_INVALID_VALUE, "the node is no kernel's");
    *parameters = kernel->parameters;
  });
}
// Launches that are under way keep the graph that they began with.
CUresult cuGraphExecKernelNodeSetParams(CUgraphExec handle, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* parameters) {
  return call("cuGraphExecKernelNodeSetParams", needs_context, [&](Call& entry) {
    rule(node_of(node).target<KernelNode>(), CUDA_ERROR_INVALID_VALUE, "the node is no kernel's");
    Executable& executable = Live<Executable>::get(handle);
    auto updated = std::make_shared<Graph>(*executable.graph);
    updated->nodes.at(node->index) = node_from(*parameters, entry);
    executable.graph = std::move(updated);
  });
}
