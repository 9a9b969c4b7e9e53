// Gives a kernel node the clone for its size, and shows the program its own kernel when it asks. A captured
// launch has its clone already.
#include "frontends/preload/graphs.hpp"
#include "frontends/preload/hooks.hpp"
#include "frontends/preload/kernels.hpp"

namespace cp::preload {
namespace {

// Calls `pass` with the node's parameters, or with a copy that has the clone.
template <class Node, class Pass>
CUresult with_clone(Node* given, Pass pass) {
  if (!given) return pass(given);
  Node copy = *given;
  const auto choose = [](auto& node) {
    change_handle(node, [&](void* handle) {
      const Kernel* const kernel = kernel_of(handle);
      return kernel && !kernel->facts->timed.unit ? kernel->handle_for_launch(blocks_of(node)) : handle;
    });
  };
  if constexpr (std::is_same_v<Node, hooks::AnyNode>) {
    // The driver writes to the parameters of some other kinds of node.
    if (given->type != CU_GRAPH_NODE_TYPE_KERNEL) return pass(given);
    choose(copy.kernel);
  } else {
    choose(copy);
  }
  return pass(&copy);
}

}  // namespace

namespace hooks {

template <class Node>
CUresult add_node(const Call& call, CUgraphNode* node, CUgraph graph, const CUgraphNode* before, size_t count,
                  Node* parameters) {
  return with_clone(parameters, [&](Node* chosen) { return call(node, graph, before, count, chosen); });
}

CUresult add_node_with_edges(const Call& call, CUgraphNode* node, CUgraph graph, const CUgraphNode* before,
                             const void* edges, size_t count, AnyNode* parameters) {
  return with_clone(parameters,
                    [&](AnyNode* chosen) { return call(node, graph, before, edges, count, chosen); });
}

template <class Node>
CUresult get_node(const Call& call, CUgraphNode node, Node* parameters) {
  const CUresult result = call(node, parameters);
  if (result != CUDA_SUCCESS) return result;
  parameters->func = static_cast<CUfunction>(original_of(parameters->func));
  if constexpr (requires { parameters->kern; })
    parameters->kern = static_cast<CUkernel>(original_of(parameters->kern));
  return result;
}

template <class Node>
CUresult set_node(const Call& call, CUgraphNode node, Node* parameters) {
  return with_clone(parameters, [&](Node* chosen) { return call(node, chosen); });
}

template <class Node>
CUresult set_executable_node(const Call& call, CUgraphExec executable, CUgraphNode node, Node* parameters) {
  leave_executable(executable);
  return with_clone(parameters, [&](Node* chosen) { return call(executable, node, chosen); });
}

template CUresult add_node(const Call&, CUgraphNode*, CUgraph, const CUgraphNode*, size_t, NodeV1*);
template CUresult add_node(const Call&, CUgraphNode*, CUgraph, const CUgraphNode*, size_t, NodeV2*);
template CUresult add_node(const Call&, CUgraphNode*, CUgraph, const CUgraphNode*, size_t, AnyNode*);
template CUresult get_node(const Call&, CUgraphNode, NodeV1*);
template CUresult get_node(const Call&, CUgraphNode, NodeV2*);
template CUresult set_node(const Call&, CUgraphNode, NodeV1*);
template CUresult set_node(const Call&, CUgraphNode, NodeV2*);
template CUresult set_node(const Call&, CUgraphNode, AnyNode*);
template CUresult set_executable_node(const Call&, CUgraphExec, CUgraphNode, NodeV1*);
template CUresult set_executable_node(const Call&, CUgraphExec, CUgraphNode, NodeV2*);
template CUresult set_executable_node(const Call&, CUgraphExec, CUgraphNode, AnyNode*);

}  // namespace hooks
}  // namespace cp::preload
