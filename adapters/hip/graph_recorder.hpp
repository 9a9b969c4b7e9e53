// Makes HIP's graph of a replay, node by node. A capture would be simpler, but while any stream is captured
// HIP fails the application's hipMemcpy and hipDeviceSynchronize, on every thread.
#pragma once

#include "common/graph.hpp"
#include "common/module.hpp"
#include "common/transfer.hpp"
#include "host_copy.hpp"
#include "runtime/queue/recorder.hpp"

namespace cp::gpu {

// A queue that adds each command to a graph, after the one before.
class NodeChain final : public runtime::Queue, private TransferSteps {
 public:
  NodeChain(runtime::Context& context, uint32_t index, DriverGraph graph)
      : runtime::Queue(context, index), graph_(graph) {}

  void launch(runtime::Function& function, const cp_launch_desc_t& desc) override {
    if (desc.flags & CP_LAUNCH_COOPERATIVE) runtime::refuse_capture("a cooperative launch");
    const hip::KernelNode node{.block = {desc.block.x, desc.block.y, desc.block.z},
                               .function = static_cast<Function&>(function).handle(),
                               .grid = {desc.grid.x, desc.grid.y, desc.grid.z},
                               .arguments = const_cast<void**>(desc.arguments),
                               .shared_bytes = desc.shared_bytes};
    if (const Result result = add(api.add_kernel_node, &node); result != success)
      raise_launch(result, function.info->symbol, desc);
  }

  void copy(const runtime::Rows& to, const runtime::Rows& from) override { copy_rows(*this, to, from); }
  void fill(const runtime::Rows& to, std::string_view pattern) override { fill_rows(*this, to, pattern); }

  void call(cp_host_function_t function, void* data) override {
    note_host_function();
    const hip::HostNode node{function, data};
    check(add(api.add_host_node, &node), "recording a host function");
  }

  runtime::Event& record(cp_event_flags_t /*flags*/) override { runtime::refuse_capture("an event"); }
  void wait_for(runtime::Event& /*event*/) override { runtime::refuse_capture("an event"); }
  void wait() override { runtime::refuse_capture("a wait"); }
  bool is_done() override { runtime::refuse_capture("a wait"); }

 private:
  Result set(char* start, uint32_t word, size_t word_size, size_t count) override {
    const hip::FillNode node{.start = start,
                             .word_size = static_cast<unsigned>(word_size),
                             .height = 1,
                             .word = word,
                             .width = count};
    return add(api.add_fill_node, &node);
  }

  Result copy_row(char* to, const char* from, size_t size) override {
    refuse_host_copy(to, from);
    return add(api.add_row_copy_node, to, from, size, hip::any_direction);
  }

  Result copy_block(const runtime::Rows& to, const runtime::Rows& from) override {
    refuse_host_copy(to.start, from.start);
    const hip::CopyNode node{
        .from = {.start = from.start, .pitch = from.pitch, .width = from.width, .height = from.height},
        .to = {.start = to.start, .pitch = to.pitch, .width = to.width, .height = to.height},
        .extent = {to.width, to.height, 1},
        .direction = hip::any_direction};
    return add(api.add_copy_node, &node);
  }

  // With such a node, hipGraphLaunch would wait for the stream.
  static void refuse_host_copy(const void* to, const void* from) {
    if (is_host_copy(to, from)) runtime::refuse_capture("a copy between pinned or managed buffers");
  }

  template <class Add, class... Arguments>
  Result add(Add add_node, Arguments... arguments) {
    hip::GraphNode* const before = last_;
    return add_node(&last_, graph_, before ? &before : nullptr, before ? 1 : 0, arguments...);
  }

  DriverGraph graph_;
  hip::GraphNode* last_ = nullptr;
};

class GraphRecorder {
 public:
  GraphRecorder(Runtime& /*runtime*/, runtime::Context& context, uint32_t index)
      : context_(context), index_(index) {}

  // The device is current.
  OwnedGraph record(const std::function<void(runtime::Queue&)>& replay) {
    DriverGraph graph = nullptr;
    check(api.graph_create(&graph, 0), "creating a graph");
    OwnedGraph owner(graph, api.graph_destroy);
    NodeChain chain(context_, index_, graph);
    replay(chain);
    return owner;
  }

 private:
  runtime::Context& context_;
  uint32_t index_;
};

}  // namespace cp::gpu
