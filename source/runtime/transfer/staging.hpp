// How a queue transfers memory that its device cannot reach: through queues of the devices that can.
#pragma once

#include "runtime/queue/event.hpp"
#include "runtime/transfer/transfer_kernels.hpp"

namespace cp::runtime {

// The device, and the means, that carry out a transfer or one half of a staged one.
struct Mover {
  uint32_t device;
  const TransferKernels* kernels = nullptr;  // Null: the driver.

  // `queue` must be on `device`.
  void copy(Queue& queue, const Rows& to, const Rows& from) const;
  void fill(Queue& queue, const Rows& to, std::string_view pattern) const;
};

// One queue's helper queues and buffer. Their work is ordered as if it were enqueued on the owning queue.
class Staging {
 public:
  explicit Staging(Queue& owner) : owner_(owner), context_(owner.context()), helpers_(context_.size()) {}
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  // Calls `work` with a queue of that device.
  void run_on(uint32_t device, const std::function<void(Queue&)>& work);
  // Copies through a pinned buffer, piece by piece: `reader` fills it, and `writer` empties it.
  void copy(const Rows& to, const Rows& from, const Mover& reader, const Mover& writer);

 private:
  // Runs `work`, which may switch queues with turn_to(), and then makes the owner wait for it.
  void excursion(const std::function<void()>& work);
  // Switches to a queue of the device, and makes that wait for everything enqueued here so far.
  Queue& turn_to(uint32_t device);

  Queue& owner_;
  Context& context_;
  std::mutex mutex_;
  std::vector<Ref<Queue>> helpers_;
  Queue* current_ = &owner_;
  std::shared_ptr<char> buffer_;
};

}  // namespace cp::runtime
