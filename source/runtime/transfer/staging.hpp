// How a queue transfers memory that its device cannot reach: through queues of the devices that can.
#pragma once

#include "runtime/queue/event.hpp"
#include "runtime/transfer/transfer_kernels.hpp"

namespace cp::runtime {

// Who makes a transfer, or one half of a staged one.
struct Mover {
  uint32_t device;
  const TransferKernels* kernels = nullptr;  // Null: the driver.

  // The queue is of that device.
  void copy(Queue& queue, const Rows& to, const Rows& from) const;
  void fill(Queue& queue, const Rows& to, std::string_view pattern) const;
};

// Everything here takes its turn in the order of the queue that owns it.
class Staging {
 public:
  explicit Staging(Queue& owner) : owner_(owner), context_(owner.context()), helpers_(context_.size()) {}
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  // Gives `work` a queue of the device.
  void run_on(uint32_t device, const std::function<void(Queue&)>& work);
  // Through pinned memory, piece by piece.
  void copy(const Rows& to, const Rows& from, const Mover& reader, const Mover& writer);

 private:
  // Runs `work`, which moves about with turn_to(), and comes back to the owner.
  void excursion(const std::function<void()>& work);
  // A queue of the device, whose next command comes after all so far.
  Queue& turn_to(uint32_t device);

  Queue& owner_;
  Context& context_;
  std::mutex mutex_;
  std::vector<Ref<Queue>> helpers_;
  Queue* current_ = &owner_;
  std::shared_ptr<char> buffer_;
};

}  // namespace cp::runtime
