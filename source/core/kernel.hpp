// A kernel, and the checks on its launches.
#pragma once

#include "core/program.hpp"
#include "core/queue.hpp"

namespace cp::core {

class Kernel final : public Symbol {
 public:
  using Handle = cp_kernel_handle_t;

  Kernel(Program& program, std::string symbol)
      : Symbol(program, std::move(symbol)), context_(program.context()), functions_(context_.size()) {}

  Context& context() const { return context_; }

  // The kernel in the device's current build; null until function() has found it.
  Function* known_function(uint32_t device) const {
    return functions_[device].load(std::memory_order_acquire);
  }
  Function& function(uint32_t device) {
    Function* known = known_function(device);
    return known ? *known : resolve(device);
  }

  // The device has a new build.
  void forget(uint32_t device) noexcept { functions_[device] = nullptr; }

 private:
  [[gnu::cold]] Function& resolve(uint32_t device);

  Context& context_;
  std::vector<std::atomic<Function*>> functions_;
};

// Fails with INVALID_LAUNCH and the cause if the launch does not fit. An adapter whose driver checks this too
// calls it only to explain a failure, which keeps it off the path of a good launch.
void require_fit(const Device& device, Function& function, const cp_launch_desc_t& desc);

// Checks a launch on `owner`'s device, and copies it.
Command record_launch(const OnDevice& owner, Kernel& kernel, const cp_launch_desc_t& desc);

}  // namespace cp::core
