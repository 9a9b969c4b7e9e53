// Events and immediate command lists.
#include <atomic>
#include <bit>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "stand_in.hpp"

namespace stand_in {
namespace {

constexpr ze_result_t success = ZE_RESULT_SUCCESS;

struct Pool {
  ze_event_pool_desc_t desc;
  std::atomic<int> events = 0;
};

class Event {
 public:
  explicit Event(Pool& pool) : pool_(pool) { ++pool_.events; }
  ~Event() {
    reset();
    --pool_.events;
  }

  // A command that signals it or waits for it was appended.
  void claim() {
    const std::scoped_lock lock(mutex_);
    ++commands_;
  }

  void signal(bool by_command) {
    const std::scoped_lock lock(mutex_);
    require(!signalled_, "an event is signalled twice with no reset");
    signalled_ = true;
    ticks_ = std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(100);
    commands_ -= by_command;
    changed_.notify_all();
  }

  void wait(bool by_command) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return signalled_; });
    commands_ -= by_command;
  }

  void reset() {
    const std::scoped_lock lock(mutex_);
    require(commands_ == 0, "an event is reset or destroyed while a command still uses it");
    signalled_ = false;
  }

  ze_result_t status() {
    const std::scoped_lock lock(mutex_);
    return signalled_ ? success : ZE_RESULT_NOT_READY;
  }

  ze_result_t timestamp(ze_kernel_timestamp_result_t& stamp) {
    require(pool_.desc.flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP, "the event's pool has no timestamps");
    if (status() == success) stamp = {{ticks_, ticks_}, {ticks_, ticks_}};
    return status();
  }

 private:
  Pool& pool_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool signalled_ = false;
  int commands_ = 0;
  uint32_t ticks_ = 0;
};

// Commands with no barrier between them may run in any order, so here they run last first.
class List {
 public:
  using Command = std::function<void()>;

  explicit List(const Device& device) : device(device) {}
  ~List() {
    const std::scoped_lock lock(mutex_);
    require(ready_.empty() && unordered_.empty(), "a command list is destroyed before its commands end");
  }

  ze_result_t append(Command command, ze_event_handle_t signal, uint32_t waits, bool cooperative = false) {
    require(!signal && !waits, "the stand-in takes events only on barriers and waits");
    const std::scoped_lock lock(mutex_);
    // As in Intel's driver, whose copies are kernels too.
    if (cooperative_.value_or(cooperative) != cooperative) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    cooperative_ = cooperative;
    unordered_.push_back(std::move(command));
    return success;
  }

  ze_result_t barrier(Command last) {
    const std::scoped_lock lock(mutex_);
    ready_.insert(ready_.end(), std::make_move_iterator(unordered_.rbegin()),
                  std::make_move_iterator(unordered_.rend()));
    unordered_.clear();
    if (last) ready_.push_back(std::move(last));
    changed_.notify_one();
    return success;
  }

  const Device& device;

 private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return !ready_.empty(); })) {
      Command command = std::move(ready_.front());
      ready_.pop_front();
      lock.unlock();
      std::exchange(command, nullptr)();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<bool> cooperative_;
  std::vector<Command> unordered_;
  std::deque<Command> ready_;
  std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

ze_result_t copy_region(ze_command_list_handle_t handle, void* to, const ze_copy_region_t* to_region,
                        uint32_t to_pitch, uint32_t, const void* from, const ze_copy_region_t* from_region,
                        uint32_t from_pitch, uint32_t, ze_event_handle_t signal, uint32_t waits,
                        ze_event_handle_t*) {
  List& list = object<List>(handle);
  const ze_copy_region_t region = *to_region;
  require(std::memcmp(&region, from_region, sizeof region) == 0 && !region.originX && !region.originY &&
              region.depth <= 1,
          "the stand-in copies only equal, flat regions at the origin");
  require_reach(list.device, to, size_t{region.height - 1} * to_pitch + region.width);
  require_reach(list.device, from, size_t{region.height - 1} * from_pitch + region.width);
  const auto copy = [=] {
    for (size_t y = 0; y < region.height; ++y)
      std::memcpy(static_cast<char*>(to) + y * to_pitch, static_cast<const char*>(from) + y * from_pitch,
                  region.width);
  };
  return list.append(copy, signal, waits);
}

ze_result_t fill(ze_command_list_handle_t handle, void* to, const void* pattern, size_t pattern_size,
                 size_t size, ze_event_handle_t signal, uint32_t waits, ze_event_handle_t*) {
  if (!std::has_single_bit(pattern_size) || pattern_size > 128) return ZE_RESULT_ERROR_INVALID_SIZE;
  List& list = object<List>(handle);
  require_reach(list.device, to, size);
  const auto fill = [=, bytes = std::string(static_cast<const char*>(pattern), pattern_size)] {
    std::memcpy(to, bytes.data(), bytes.size());
    for (size_t done = bytes.size(); done < size; done *= 2)
      std::memcpy(static_cast<char*>(to) + done, to, std::min(done, size - done));
  };
  return list.append(fill, signal, waits);
}

template <bool cooperative>
ze_result_t launch(ze_command_list_handle_t handle, ze_kernel_handle_t kernel, const ze_group_count_t* grid,
                   ze_event_handle_t signal, uint32_t waits, ze_event_handle_t*) {
  List& list = object<List>(handle);
  return list.append(launch_of(kernel, list.device, *grid), signal, waits, cooperative);
}

}  // namespace
}  // namespace stand_in

using namespace stand_in;

ze_result_t zeGetEventPoolProcAddrTable(ze_api_version_t, ze_event_pool_dditable_t* table) {
  table->pfnCreate = [](ze_context_handle_t, const ze_event_pool_desc_t* desc, uint32_t, ze_device_handle_t*,
                        ze_event_pool_handle_t* pool) {
    require(desc->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
            "the stand-in's events are all visible to the host");
    return hand_out(pool, new Pool{*desc});
  };
  table->pfnDestroy = [](ze_event_pool_handle_t pool) {
    require(object<Pool>(pool).events == 0, "a pool is destroyed before its events");
    return destroy<Pool>(pool);
  };
  return success;
}

ze_result_t zeGetEventProcAddrTable(ze_api_version_t, ze_event_dditable_t* table) {
  table->pfnCreate = [](ze_event_pool_handle_t pool, const ze_event_desc_t* desc, ze_event_handle_t* event) {
    require(desc->index < object<Pool>(pool).desc.count, "an event's index is outside its pool");
    return hand_out(event, new Event(object<Pool>(pool)));
  };
  table->pfnDestroy = destroy<Event>;
  table->pfnHostSignal = [](ze_event_handle_t event) { return object<Event>(event).signal(false), success; };
  table->pfnHostSynchronize = [](ze_event_handle_t event, uint64_t) {
    return object<Event>(event).wait(false), success;
  };
  table->pfnHostReset = [](ze_event_handle_t event) { return object<Event>(event).reset(), success; };
  table->pfnQueryStatus = [](ze_event_handle_t event) { return object<Event>(event).status(); };
  table->pfnQueryKernelTimestamp = [](ze_event_handle_t event, ze_kernel_timestamp_result_t* stamp) {
    return object<Event>(event).timestamp(*stamp);
  };
  return success;
}

ze_result_t zeGetCommandListProcAddrTable(ze_api_version_t, ze_command_list_dditable_t* table) {
  table->pfnCreateImmediate = [](ze_context_handle_t, ze_device_handle_t device,
                                 const ze_command_queue_desc_t* desc, ze_command_list_handle_t* list) {
    require(desc->ordinal == 1 && desc->index == 0, "a list is not of the queue group that runs kernels");
    return hand_out(list, new List(object<Device>(device)));
  };
  table->pfnDestroy = destroy<List>;
  table->pfnAppendBarrier = [](ze_command_list_handle_t list, ze_event_handle_t signal, uint32_t waits,
                               ze_event_handle_t*) {
    require(waits == 0, "the stand-in's barriers wait for no events");
    if (!signal) return object<List>(list).barrier(nullptr);
    object<Event>(signal).claim();
    return object<List>(list).barrier([=] { object<Event>(signal).signal(true); });
  };
  table->pfnAppendWaitOnEvents = [](ze_command_list_handle_t list, uint32_t count,
                                    ze_event_handle_t* events) {
    for (uint32_t i = 0; i < count; ++i) {
      object<Event>(events[i]).claim();
      object<List>(list).barrier([event = events[i]] { object<Event>(event).wait(true); });
    }
    return success;
  };
  table->pfnAppendMemoryCopy = [](ze_command_list_handle_t handle, void* to, const void* from, size_t size,
                                  ze_event_handle_t signal, uint32_t waits, ze_event_handle_t*) {
    List& list = object<List>(handle);
    require_reach(list.device, to, size);
    require_reach(list.device, from, size);
    return list.append([=] { std::memcpy(to, from, size); }, signal, waits);
  };
  table->pfnAppendMemoryCopyRegion = copy_region;
  table->pfnAppendMemoryFill = fill;
  table->pfnAppendMemoryPrefetch = [](ze_command_list_handle_t list, const void* pointer, size_t size) {
    return require_reach(object<List>(list).device, pointer, size), success;
  };
  table->pfnAppendMemAdvise = [](ze_command_list_handle_t, ze_device_handle_t device, const void* pointer,
                                 size_t size, ze_memory_advice_t) {
    return require_reach(object<Device>(device), pointer, size), success;
  };
  table->pfnAppendLaunchKernel = launch<false>;
  table->pfnAppendLaunchCooperativeKernel = launch<true>;
  return success;
}
