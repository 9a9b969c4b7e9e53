// A list of one adapter's devices, and the memory that was allocated on them.
#pragma once

#include <memory>
#include <vector>

#include "runtime/memory/memory.hpp"
#include "runtime/memory/peers.hpp"

namespace cp::runtime {

class TransferBuilds;

class Context final : public Object {
 public:
  using Handle = cp_context_handle_t;

  Context(const std::vector<cp_device_handle_t>& devices, void* native);
  ~Context() override;

  // Ends the postponed objects first, since one of them may hold the only other reference to the context.
  void release() noexcept {
    end_postponed();
    drop();
  }

  // Makes a second context that shares this one's runtimes. The caller owns its one reference.
  Context& make_twin() const { return *new Context(devices_, runtimes_); }

  uint32_t size() const { return devices_.size(); }
  const std::vector<cp_device_handle_t>& devices() const { return devices_; }
  Device& device(uint32_t index) const { return selected<Device>(devices_[index]); }
  // Null for an offline device.
  const std::shared_ptr<Runtime>& runtime(uint32_t index) const { return runtimes_[index]; }
  InFlight& in_flight() { return in_flight_; }
  Memory& memory() { return memory_; }
  Peers& peers() { return peers_; }
  TransferBuilds& transfer_builds();
  std::string label() const override;

  // Both destroy what was freed or released earlier and is no longer in use. A driver waits for the whole
  // device when it frees memory or unloads code, so the second acts only if no work is in flight.
  void collect() noexcept;
  void collect_if_drained() noexcept;

  // The device's place in the list; null stands for the first. Fails if it is not the context's.
  uint32_t index_of(const Device* device) const;

  // Fails unless `other`, the context of the argument called `name`, is this one.
  void require_same(const Context& other, const char* name) const {
    if (&other != this) [[unlikely]]
      refuse_foreign(name);
  }

 private:
  Context(const std::vector<cp_device_handle_t>& devices, std::vector<std::shared_ptr<Runtime>> runtimes);

  [[noreturn, gnu::cold]] static void refuse_foreign(const char* name);

  std::vector<cp_device_handle_t> devices_;
  std::vector<std::shared_ptr<Runtime>> runtimes_;
  InFlight in_flight_;
  Memory memory_{*this};
  Peers peers_{*this};
  std::mutex mutex_;
  std::unique_ptr<TransferBuilds> transfer_builds_;
};

// An object on one device of a context, which it keeps alive.
class OnDevice : public Object {
 public:
  OnDevice(Context& context, uint32_t index)
      : Object(context.device(index).features()), context_(context), index_(index) {}

  Context& context() const { return *context_; }
  uint32_t index() const { return index_; }
  Device& device() const { return context_->device(index_); }
  std::string label() const override { return device().label(); }

 private:
  Ref<Context> context_;
  uint32_t index_;
};

}  // namespace cp::runtime
