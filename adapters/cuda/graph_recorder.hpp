// Makes the driver's graph of a replay, by capturing it on a stream that nothing else uses.
#pragma once

#include "common/graph.hpp"

namespace cp::gpu {

class GraphRecorder {
 public:
  GraphRecorder(Runtime& runtime, runtime::Context& context, uint32_t index)
      : scratch_(runtime::Ref<runtime::Queue>::adopt(runtime.create_queue(context, index))) {}

  // The context is current.
  OwnedGraph record(const std::function<void(runtime::Queue&)>& replay) {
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
    OwnedGraph owner(graph, api.graph_destroy);
    if (failure) std::rethrow_exception(failure);
    check(ended, "ending a capture");
    return owner;
  }

 private:
  runtime::Ref<runtime::Queue> scratch_;
};

}  // namespace cp::gpu
