// Graphs are the driver's own, made by capturing a replay on a stream that nothing else uses.
#include "gpu/graph.hpp"

#include <shared_mutex>

#include "core/queue.hpp"
#include "gpu/runtime.hpp"

namespace cp::gpu {
namespace {

std::shared_mutex& capture_mutex() {
  static auto& mutex = *new std::shared_mutex;  // Never destroyed: a static destructor may release a program.
  return mutex;
}

using Captured = std::unique_ptr<std::remove_pointer_t<DriverGraph>, decltype(api.graph_destroy)>;

class Graph final : public core::NativeGraph {
 public:
  Graph(Runtime& runtime, core::Context& context, uint32_t index)
      : runtime_(runtime), scratch_(core::Ref<core::Queue>::adopt(runtime.create_queue(context, index))) {}

  ~Graph() override {
    core::finish("releasing a graph", [&] {
      const Current current(runtime_.context());
      destroy_executables();
    });
  }

  void capture(const std::function<void(core::Queue&)>& replay) override {
    const Current current(runtime_.context());
    const Captured graph = record(replay);
    if (!executables_.empty() && update_graph(executables_.back(), graph.get())) return;
    constexpr size_t most_kept = 16;
    if (!may_be_running_ || executables_.size() == most_kept) destroy_executables();
    executables_.reserve(most_kept);
    DriverGraphExec fresh{};
    check(api.graph_instantiate(&fresh, graph.get(), 0), "instantiating a graph");
    executables_.push_back(fresh);
  }

  void launch(core::Queue& queue) override {
    const Current current(runtime_.context());
    may_be_running_ = !driver_keeps_running_graphs;
    check(api.graph_launch(executables_.back(), static_cast<DriverStream>(queue.native())),
          "launching a graph");
  }

 private:
  Captured record(const std::function<void(core::Queue&)>& replay) {
    const auto stream = static_cast<DriverStream>(scratch_->native());
    const std::scoped_lock lock(capture_mutex());
    // The stricter modes would forbid this thread's, or every thread's, allocations meanwhile.
    check(api.begin_capture(stream, capture_relaxed), "beginning a capture");
    std::exception_ptr failure;
    try {
      replay(*scratch_);
    } catch (...) {
      failure = std::current_exception();
    }
    DriverGraph graph{};
    const Result ended = api.end_capture(stream, &graph);
    Captured owner(graph, api.graph_destroy);
    if (failure) std::rethrow_exception(failure);
    check(ended, "ending a capture");
    return owner;
  }

  // An event would spare the wait, but cost each launch a call, and outlive an imported stream. A fault is
  // for the queues to report.
  void destroy_executables() {
    if (std::exchange(may_be_running_, false)) static_cast<void>(wait_for_device());
    for (const DriverGraphExec old : std::exchange(executables_, {}))
      check_release(api.graph_exec_destroy(old), "destroying a graph");
  }

  Runtime& runtime_;
  core::Ref<core::Queue> scratch_;
  std::vector<DriverGraphExec> executables_;  // The last is launched. Launches in flight may need the others.
  bool may_be_running_ = false;
};

}  // namespace

Result wait_for_device() {
  const std::shared_lock lock(capture_mutex());
  return api.context_synchronize();
}

std::unique_ptr<core::NativeGraph> Runtime::create_graph(core::Context& context, uint32_t index) {
  return std::make_unique<Graph>(*this, context, index);
}

}  // namespace cp::gpu
