// Lets candidates take turns in the program's graphs while cpctl tunes. A graph is timed as a whole. Before
// its launch, its kernel nodes are given the clones of the candidate, with the arguments that they had.
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "frontends/preload/ask.hpp"
#include "frontends/preload/graphs.hpp"
#include "frontends/preload/hooks.hpp"
#include "frontends/preload/kernels.hpp"
#include "frontends/preload/stopwatch.hpp"

namespace cp::preload {
namespace {

// The graph that an executable was made from. The driver names an executable's nodes by that graph's, so it
// stays for as long as this does, even if the program destroys it.
struct Source {
  explicit Source(CUgraph handle) : graph(handle) {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source() {
    if (destroyed) CP_DRIVER(cuGraphDestroy)(graph);
  }

  CUgraph graph;
  bool destroyed = false;
};

// With no nodes, it is only timed.
class Executable {
 public:
  Executable() = default;

  // The driver copies no graph whose kernels the device may update, so such a one is left as it is.
  explicit Executable(std::shared_ptr<Source> source) {
    CUgraph copy = nullptr;
    if (CP_DRIVER(cuGraphClone)(&copy, source->graph) != CUDA_SUCCESS) return;
    copy_ = std::make_shared<Source>(copy);
    copy_->destroyed = true;
    source_ = std::move(source);
    size_t count = 0;
    CP_DRIVER(cuGraphGetNodes)(source_->graph, nullptr, &count);
    std::vector<CUgraphNode> handles(count);
    if (count && CP_DRIVER(cuGraphGetNodes)(source_->graph, handles.data(), &count) != CUDA_SUCCESS) return;
    for (CUgraphNode handle : handles) add(handle);
  }

  const Timed& timed() {
    if (timed_) return *timed_;
    GraphRequest request;
    for (const Node& node : nodes_)
      request.nodes.push_back({node.kernel->facts->timed.unit, blocks_of(node.parameters)});
    return timed_.emplace(ask(std::move(request)));
  }

  CUresult give_turn(CUgraphExec executable, uint64_t key) {
    for (Node& node : nodes_) {
      void* const wanted = node.kernel->handle_for(key);
      if (wanted == node.current) continue;
      CUDA_KERNEL_NODE_PARAMS_v2 parameters = node.parameters;
      change_handle(parameters, [&](void*) { return wanted; });
      if (parameters.func) parameters.kern = nullptr;
      if (const CUresult refused =
              CP_DRIVER(cuGraphExecKernelNodeSetParams_v2)(executable, node.handle, &parameters))
        return refused;
      node.current = wanted;
    }
    return CUDA_SUCCESS;
  }

 private:
  struct Node {
    CUgraphNode handle;
    CUDA_KERNEL_NODE_PARAMS_v2 parameters;  // Its arguments are the copy's.
    const Kernel* kernel;
    void* current;
  };

  void add(CUgraphNode handle) {
    Node node{.handle = handle};
    CUgraphNodeType type{};
    CUgraphNode in_copy = nullptr;
    if (CP_DRIVER(cuGraphNodeGetType)(handle, &type) != CUDA_SUCCESS || type != CU_GRAPH_NODE_TYPE_KERNEL ||
        CP_DRIVER(cuGraphNodeFindInClone)(&in_copy, handle, copy_->graph) != CUDA_SUCCESS ||
        CP_DRIVER(cuGraphKernelNodeGetParams_v2)(in_copy, &node.parameters) != CUDA_SUCCESS)
      return;
    change_handle(node.parameters, [&](void* own) { return node.current = own; });
    node.kernel = kernel_of(node.current);
    if (node.kernel) nodes_.push_back(node);
  }

  std::shared_ptr<Source> source_;
  std::shared_ptr<Source> copy_;  // As the source was, since the program may go on changing that.
  std::vector<Node> nodes_;
  std::optional<Timed> timed_;
};

struct Graphs {
  std::mutex mutex;
  std::map<CUgraph, std::weak_ptr<Source>> sources;
  std::map<CUgraphExec, Executable> executables;
};

Graphs& graphs() {
  static Graphs& state = *new Graphs;
  return state;
}

CUresult note_executable(CUresult result, const CUgraphExec* executable, CUgraph graph) {
  if (result != CUDA_SUCCESS || !is_tuning()) return result;
  const std::scoped_lock lock(graphs().mutex);
  std::shared_ptr<Source> source = graphs().sources[graph].lock();
  if (!source) graphs().sources[graph] = source = std::make_shared<Source>(graph);
  graphs().executables[*executable] = Executable(std::move(source));
  return result;
}

}  // namespace

void leave_executable(CUgraphExec executable) {
  const std::scoped_lock lock(graphs().mutex);
  const auto found = graphs().executables.find(executable);
  if (found == graphs().executables.end()) return;
  found->second.give_turn(executable, plain_key);
  graphs().executables.erase(found);
}

CUresult hooks::instantiate(const Call& call, CUgraphExec* executable, CUgraph graph,
                            uint64_t flags_or_address) {
  return note_executable(call(executable, graph, flags_or_address), executable, graph);
}

CUresult hooks::instantiate_with_log(const Call& call, CUgraphExec* executable, CUgraph graph,
                                     CUgraphNode* bad, char* log, size_t size) {
  return note_executable(call(executable, graph, bad, log, size), executable, graph);
}

CUresult hooks::update_executable(const Call& call, CUgraphExec executable, CUgraph graph, void* outcome) {
  leave_executable(executable);
  return call(executable, graph, outcome);
}

CUresult hooks::update_executable_v1(const Call& call, CUgraphExec executable, CUgraph graph, void* bad,
                                     void* outcome) {
  leave_executable(executable);
  return call(executable, graph, bad, outcome);
}

CUresult hooks::launch_graph(const Call& call, CUgraphExec executable, CUstream stream) {
  if (!is_tuning()) return call(executable, stream);
  const auto give_turn = [&](uint64_t key) {
    const std::scoped_lock lock(graphs().mutex);
    return graphs().executables[executable].give_turn(executable, key);
  };
  std::unique_lock lock(graphs().mutex);
  const Timed timed = graphs().executables[executable].timed();
  lock.unlock();
  CUresult prepared = CUDA_SUCCESS;
  const auto launch = [&](uint64_t key) {
    if (key == plain_key) give_turn(key);
    return key != plain_key && prepared != CUDA_SUCCESS ? prepared : call(executable, stream);
  };
  return launch_in_turn(timed, 0, call.stream(stream),
                        {[&](uint64_t key) { prepared = give_turn(key); }, launch});
}

CUresult hooks::destroy_executable(const Call& call, CUgraphExec executable) {
  const std::scoped_lock lock(graphs().mutex);
  graphs().executables.erase(executable);
  return call(executable);
}

CUresult hooks::destroy_graph(const Call& call, CUgraph graph) {
  const std::scoped_lock lock(graphs().mutex);
  const auto entry = graphs().sources.extract(graph);
  const std::shared_ptr<Source> source = entry ? entry.mapped().lock() : nullptr;
  if (!source) return call(graph);
  source->destroyed = true;
  return CUDA_SUCCESS;
}

// Any executable may have been made with this node, so candidates take no more turns in any of them.
CUresult hooks::destroy_node(const Call& call, CUgraphNode node) {
  const std::scoped_lock lock(graphs().mutex);
  for (auto& [handle, executable] : graphs().executables) executable.give_turn(handle, plain_key);
  graphs().executables.clear();
  return call(node);
}

}  // namespace cp::preload
