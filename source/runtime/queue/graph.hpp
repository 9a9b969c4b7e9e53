// Recorded commands, replayed as the driver's own graph where it has them.
#pragma once

#include "runtime/queue/queue.hpp"

namespace cp::runtime {

class Graph final : public OnDevice {
 public:
  using Handle = cp_graph_handle_t;

  Graph(Context& context, uint32_t index, std::vector<Command> commands);

  cp_graph_info_t info();
  void set_launch(uint32_t index, Command launch);
  void enqueue(Queue& queue);

 private:
  void replay(Queue& queue) const;
  void capture();

  std::mutex mutex_;
  std::vector<Command> commands_;
  std::vector<size_t> launches_;
  // Launches that were replaced, and whose programs the native graph uses until it is captured again.
  std::vector<Command> replaced_;
  std::unique_ptr<NativeGraph> native_;
};

}  // namespace cp::runtime
