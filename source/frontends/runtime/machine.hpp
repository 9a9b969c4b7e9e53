// The devices that the program sees: those of one adapter, in one context.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "frontends/runtime/calls.hpp"

namespace cp::runtime_api {

struct Device : cp::Device {
  Device(cp::Device device, int number) : cp::Device(device), number(number) {}

  bool is_of(std::string_view name) const { return adapter() == name; }
  // For a property that an older adapter may not know.
  uint64_t property_or_zero(cp_device_property_t which) const;
  // Fails with the error that lasts, if there is one.
  void require_healthy() const { require(lasting_error == cudaSuccess, lasting_error); }

  const int number;
  // A kernel did not run, for a reason of libcp's own. Until a reset all work fails with this, as after a
  // fault.
  std::atomic<cudaError_t> lasting_error = cudaSuccess;
  std::atomic<unsigned> flags = 0;
  std::atomic<cudaFuncCache> cache_config = cudaFuncCachePreferNone;
  // By cudaLimit: what the program set, or else NVIDIA's default.
  std::array<std::atomic<size_t>, 7> limits{1 << 10, 1 << 20, 8 << 20, 2, 2048, 64, 0};
  mutable std::mutex cooperative_mutex;
  mutable cp::Event last_cooperative_launch;
  mutable std::mutex spare_mutex;
  mutable Queue spare_queue;
};

// A queue for the library's own short work, which no stream waits for. One thread at a time has it.
class SpareQueue {
 public:
  explicit SpareQueue(const Device& device);
  cp_queue_handle_t get() const { return queue_; }

 private:
  std::unique_lock<std::mutex> lock_;
  cp_queue_handle_t queue_;
};

struct Machine {
  Context context;
  std::deque<Device> devices;
};

// A stream's handle is the driver's own stream, for NVIDIA's libraries. It is set once, when the machine
// starts.
inline constinit std::atomic<bool> shares_streams = false;

// The first call starts the drivers and chooses the adapter. If that fails, so does every call.
Machine& machine();
// Null before that.
Machine* started_machine() noexcept;

inline cp_context_handle_t context() { return machine().context.get(); }
Device& device_numbered(int number);
inline Device& current_device() { return device_numbered(this_thread.device); }
// Null for the host.
cp_device_handle_t device_at(cudaMemLocation location);

}  // namespace cp::runtime_api
