#include "lists.hpp"

#include <algorithm>
#include <utility>

namespace stand_in {
namespace {

struct Queue {
  explicit Queue(const Device& device) : device(device), engine(device) {}
  ~Queue() { require(engine.is_empty(), "a command queue is destroyed before its lists end"); }

  const Device& device;
  Engine engine;
};

// The commands of one device, numbered in the order that they were submitted.
struct Turns {
  std::atomic<uint64_t> given = 0;
  std::atomic<uint64_t> taken = 0;
};
std::array<Turns, 2> turns;

std::function<void()> in_turn(Turns& all, std::function<void()> command) {
  return [&all, own = all.given++, command = std::move(command)] {
    for (uint64_t now = all.taken; now != own; now = all.taken) all.taken.wait(now);
    command();
    ++all.taken;
    all.taken.notify_all();
  };
}

}  // namespace

void require_compute(uint32_t group, uint32_t index) {
  require(group == 1 && index == 0, "a list or queue is not of the group that runs kernels");
}

void Engine::submit(Command command) {
  if (command.event) command.event->claim();
  const std::scoped_lock lock(mutex_);
  if (is_set("STAND_IN_ONE_ENGINE")) command.run = in_turn(turns[device_.index], std::move(command.run));
  ready_.push_back(std::move(command));
  ++unfinished_;
  changed_.notify_all();
}

void Engine::wait() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return unfinished_ == 0; });
}

bool Engine::is_empty() {
  const std::scoped_lock lock(mutex_);
  return ready_.empty();
}

void Engine::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !ready_.empty(); })) {
    std::function<void()> command = std::move(ready_.front().run);
    ready_.pop_front();
    lock.unlock();
    std::exchange(command, nullptr)();
    lock.lock();
    if (--unfinished_ == 0) changed_.notify_all();
  }
}

List::List(const Device& device, bool immediate) : device(device) {
  if (immediate) engine_.emplace(device);
}

List::~List() {
  const std::scoped_lock lock(mutex_);
  require(engine_ ? engine_->is_empty() && unordered_.empty() : !running_,
          "a command list is destroyed before its commands end");
}

ze_result_t List::append(std::function<void()> command, ze_event_handle_t signal, uint32_t waits,
                         bool cooperative) {
  require(!signal && !waits, "the stand-in takes events only on barriers and waits");
  const std::scoped_lock lock(mutex_);
  require(!closed_, "a command is appended to a closed list");
  // As in Intel's driver, whose copies are kernels too.
  if (cooperative_.value_or(cooperative) != cooperative) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  cooperative_ = cooperative;
  if (engine_) migrate_to_device();
  unordered_.push_back({on_device_copies(std::move(command))});
  return success;
}

ze_result_t List::barrier(Command last) {
  const std::scoped_lock lock(mutex_);
  require(!closed_, "a barrier is appended to a closed list");
  std::ranges::reverse(unordered_);
  if (last.run) unordered_.push_back(std::move(last));
  for (Command& command : std::exchange(unordered_, {})) {
    if (engine_) {
      engine_->submit(std::move(command));
    } else {
      recorded_.push_back(std::move(command));
    }
  }
  return success;
}

ze_result_t List::close() {
  require(!engine_, "an immediate list is closed");
  barrier({});
  closed_ = true;
  return success;
}

void List::execute(Engine& engine) {
  require(closed_, "a list is executed that is not a closed, regular one");
  require(!running_.exchange(true), "a list is executed while it runs");
  migrate_to_device();
  for (const Command& command : recorded_) engine.submit(command);
  engine.submit({[this] { running_ = false; }});
}

}  // namespace stand_in

using namespace stand_in;

ze_result_t zeGetCommandQueueProcAddrTable(ze_api_version_t, ze_command_queue_dditable_t* table) {
  table->pfnCreate = [](ze_context_handle_t, ze_device_handle_t device, const ze_command_queue_desc_t* desc,
                        ze_command_queue_handle_t* queue) {
    require_compute(desc->ordinal, desc->index);
    return hand_out(queue, new Queue(object<Device>(device)));
  };
  table->pfnDestroy = destroy<Queue>;
  table->pfnExecuteCommandLists = [](ze_command_queue_handle_t handle, uint32_t count,
                                     ze_command_list_handle_t* lists, ze_fence_handle_t fence) {
    count_graph_launch();
    require(!fence, "the stand-in has no fences");
    auto& queue = object<Queue>(handle);
    for (uint32_t i = 0; i < count; ++i) {
      require(&object<List>(lists[i]).device == &queue.device, "a list is executed on another device");
      object<List>(lists[i]).execute(queue.engine);
    }
    return success;
  };
  table->pfnSynchronize = [](ze_command_queue_handle_t queue, uint64_t) {
    return object<Queue>(queue).engine.wait(), success;
  };
  return success;
}
