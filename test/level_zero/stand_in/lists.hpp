// Command lists, immediate and regular, and the command queues that run the regular ones.
#pragma once

#include <deque>
#include <optional>
#include <thread>

#include "events.hpp"

namespace stand_in {

struct Command {
  std::function<void()> run;
  Event* event = nullptr;  // The one that it signals or waits for.
};

// Runs the commands of one list or queue in order, on a thread of its own.
class Engine {
 public:
  explicit Engine(const Device& device) : device_(device) {}

  void submit(Command command);
  void wait();
  // Whether it has begun all of its commands.
  bool is_empty();

 private:
  void serve(const std::stop_token& stop);

  const Device& device_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Command> ready_;
  size_t unfinished_ = 0;
  std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

// Commands with no barrier between them may run in any order, so here they run last first.
class List {
 public:
  List(const Device& device, bool immediate);
  ~List();

  ze_result_t append(std::function<void()> command, ze_event_handle_t signal, uint32_t waits,
                     bool cooperative = false);
  // `last` may be empty.
  ze_result_t barrier(Command last);

  // These are for a regular list.
  ze_result_t close();
  void execute(Engine& engine);

  const Device& device;

 private:
  std::mutex mutex_;
  std::optional<bool> cooperative_;
  std::vector<Command> unordered_;
  std::vector<Command> recorded_;
  bool closed_ = false;
  std::atomic<bool> running_ = false;
  std::optional<Engine> engine_;  // An immediate list's.
};

void require_compute(uint32_t group, uint32_t index);

}  // namespace stand_in
