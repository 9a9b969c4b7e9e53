// Graphs are the driver's own, made by capturing a replay on a stream that nothing else uses.
#include "core/queue.hpp"
#include "gpu/runtime.hpp"

namespace cp::gpu {
namespace {

class Graph final : public core::NativeGraph {
 public:
  Graph(Runtime& runtime, core::Context& context, uint32_t index)
      : runtime_(runtime), scratch_(core::Ref<core::Queue>::adopt(runtime.create_queue(context, index))) {}

  ~Graph() override {
    core::finish("releasing a graph", [&] { replace(nullptr); });
  }

  void capture(const std::function<void(core::Queue&)>& replay) override {
    const Current current(runtime_.context());
    const auto stream = static_cast<DriverStream>(scratch_->native());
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
    const std::unique_ptr<std::remove_pointer_t<DriverGraph>, decltype(api.graph_destroy)> owner(
        graph, api.graph_destroy);
    if (failure) std::rethrow_exception(failure);
    check(ended, "ending a capture");
    if (executable_ && update_graph(executable_, graph)) return;
    DriverGraphExec fresh{};
    check(api.graph_instantiate(&fresh, graph, 0), "instantiating a graph");
    replace(fresh);
  }

  void launch(core::Queue& queue) override {
    const Current current(runtime_.context());
    check(api.graph_launch(executable_, static_cast<DriverStream>(queue.native())), "launching a graph");
  }

 private:
  // The driver lets a launch in flight end first.
  void replace(DriverGraphExec next) {
    const Current current(runtime_.context());
    if (const DriverGraphExec old = std::exchange(executable_, next))
      check_release(api.graph_exec_destroy(old), "destroying a graph");
  }

  Runtime& runtime_;
  core::Ref<core::Queue> scratch_;
  DriverGraphExec executable_{};
};

}  // namespace

std::unique_ptr<core::NativeGraph> Runtime::create_graph(core::Context& context, uint32_t index) {
  return std::make_unique<Graph>(*this, context, index);
}

}  // namespace cp::gpu
