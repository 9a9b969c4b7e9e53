// Runs libcp's graphs as the driver's own. Each adapter's GraphRecorder fills them.
#include "graph_recorder.hpp"

namespace cp::gpu {
namespace {

// A graph that is ready to launch.
class Executable {
 public:
  Executable(Runtime& runtime, DriverGraph graph) : runtime_(runtime) {
    check(api.graph_instantiate(&handle_, graph, 0), "instantiating a graph");
  }
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;
  ~Executable() {
    runtime::finish("releasing a graph", [&] {
      const Current current(runtime_.context());
      check_release(api.graph_exec_destroy(handle_), "destroying a graph");
    });
  }

  DriverGraphExec get() const { return handle_; }

 private:
  Runtime& runtime_;
  DriverGraphExec handle_{};
};

class Graph final : public runtime::NativeGraph {
 public:
  Graph(Runtime& runtime, runtime::Context& context, uint32_t index)
      : runtime_(runtime), context_(context), recorder_(runtime, context, index) {}

  void capture(const std::function<void(runtime::Queue&)>& replay) override {
    const Current current(runtime_.context());
    const OwnedGraph graph = recorder_.record(replay);
    if (executable_ && update_graph(executable_->get(), graph.get())) return;
    // ROCm 6.0 deletes an executable graph while its launches run, and 6.2 waits only for the last one's
    // stream. So share() keeps the old one until the work in flight has ended.
    executable_ = context_.in_flight().share(std::make_shared<Executable>(runtime_, graph.get()));
  }

  void launch(runtime::Queue& queue) override {
    const Current current(runtime_.context());
    check(api.graph_launch(executable_->get(), static_cast<DriverStream>(queue.native())),
          "launching a graph");
  }

 private:
  Runtime& runtime_;
  runtime::Context& context_;
  GraphRecorder recorder_;
  std::shared_ptr<Executable> executable_;
};

}  // namespace

std::unique_ptr<runtime::NativeGraph> Runtime::create_graph(runtime::Context& context, uint32_t index) {
  return std::make_unique<Graph>(*this, context, index);
}

}  // namespace cp::gpu
