#include "runtime/queue/graph.hpp"

#include <algorithm>

#include "generated/runtime_api.hpp"
#include "runtime/program/kernel.hpp"

namespace cp::runtime {

Graph::Graph(Context& context, uint32_t index, std::vector<Command> commands)
    : OnDevice(context, index), commands_(std::move(commands)) {
  for (size_t i = 0; i < commands_.size(); ++i) {
    if (commands_[i].is_launch) launches_.push_back(i);
  }
  if (std::ranges::all_of(commands_, &Command::capturable))
    native_ = context.runtime(index)->create_graph(context, index);
  if (native_) capture();
}

void Graph::replay(Queue& queue) const {
  for (const Command& command : commands_) command.enqueue(queue);
}

void Graph::capture() {
  try {
    native_->capture([this](Queue& queue) { replay(queue); });
  } catch (const Error& error) {
    if (error.code() != CP_RESULT_ERROR_UNSUPPORTED) throw;
    write_log(CP_LOG_LEVEL_INFO, "a graph of ", label(), " is replayed command by command: ", error.what());
    native_.reset();
  }
  replaced_.clear();
}

cp_graph_info_t Graph::info() {
  const std::scoped_lock lock(mutex_);
  if (!replaced_.empty()) capture();
  return {static_cast<uint32_t>(std::ranges::count_if(commands_, &Command::is_counted)),
          static_cast<uint32_t>(launches_.size()), native_ != nullptr};
}

void Graph::set_launch(uint32_t index, Command launch) {
  const std::scoped_lock lock(mutex_);
  if (index >= launches_.size()) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "index is ", index, ", but the graph has ", launches_.size(),
         " launches");
  }
  Command& command = commands_[launches_[index]];
  if (native_) replaced_.push_back(command);
  command = std::move(launch);
}

void Graph::enqueue(Queue& queue) {
  const std::scoped_lock lock(mutex_);
  if (queue.recording()) {
    for (const Command& command : commands_) queue.submit(command);
    return;
  }
  if (!replaced_.empty()) capture();
  // If the application is capturing the queue, replay: a driver cannot capture the launch of a graph.
  queue.enqueue([&] { native_ && !queue.is_captured() ? native_->launch(queue) : replay(queue); });
}

void api::queue_begin_recording(Queue& queue) { queue.begin_recording(); }

void api::queue_end_recording(Queue& queue, cp_graph_handle_t& graph) {
  std::vector<Command> commands = queue.end_recording();  // First, so that recording stops even on a failure.
  graph = handle_of(*new Graph(queue.context(), queue.index(), std::move(commands)));
}

void api::graph_get_info(Graph& graph, cp_graph_info_t& info) {
  require_outside_host_function();
  info = graph.info();
}

void api::graph_set_launch(Graph& graph, uint32_t index, Kernel& kernel, const cp_launch_desc_t& desc) {
  require_outside_host_function();
  graph.set_launch(index, record_launch(graph, kernel, desc));
}

void api::enqueue_graph(Queue& queue, Graph& graph) {
  require_outside_host_function();
  queue.context().require_same(graph.context(), "graph");
  if (queue.index() != graph.index()) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the graph is of ", graph.label(), " and the queue of ",
         queue.label());
  }
  graph.enqueue(queue);
}

}  // namespace cp::runtime
