// A kernel, and the checks on its launches.
#pragma once

#include "runtime/program/program.hpp"
#include "runtime/queue/queue.hpp"

namespace cp::runtime {

class Kernel final : public Symbol {
 public:
  using Handle = cp_kernel_handle_t;

  Kernel(Program& program, std::string symbol)
      : Symbol(program, std::move(symbol)), context_(program.context()), functions_(context_.size()) {}

  Context& context() const { return context_; }

  // The kernel in the device's current build, which the pointer keeps.
  std::shared_ptr<Function> function(uint32_t device);
  // The same with no lock, and null until function() has found it. A rebuild may retire it at any time, so it
  // is good only while an Activity::Call lasts that began earlier.
  Function* known_function(uint32_t device) const { return functions_[device]; }

  // The device has a new build.
  void forget(uint32_t device) noexcept { functions_[device] = nullptr; }

 private:
  Context& context_;
  std::vector<std::atomic<Function*>> functions_;
};

// Fails with INVALID_LAUNCH and the cause if the launch does not fit. An adapter whose driver checks this too
// calls it only to explain a failure, which keeps it off the path of a good launch.
void require_fit(const Device& device, Function& function, const cp_launch_desc_t& desc);

// Checks a launch on `owner`'s device, and copies it.
Command record_launch(const OnDevice& owner, Kernel& kernel, const cp_launch_desc_t& desc);

// Any launch.
void launch_with_checks(Queue& queue, Kernel& kernel, const cp_launch_desc_t& desc);

// Enqueues the launch if it is a usual one with nothing wrong. Everything else takes the way above.
[[gnu::always_inline]] inline bool launch_quickly(Queue& queue, const Kernel& kernel,
                                                  const cp_launch_desc_t& desc) {
  if (desc.next || desc.flags || desc.argument_sizes) return false;
  // The product is cheaper than three tests. If it wraps to zero, the other way runs the launch.
  if (desc.grid.x * desc.grid.y * desc.grid.z == 0) return false;
  if (&queue.context() != &kernel.context() || any_host_function_runs()) return false;
  const Activity::Call call(queue.activity());
  Function* function = kernel.known_function(queue.index());
  if (!function || desc.argument_count != function->plain_parameter_count) return false;
  for (size_t left = desc.argument_count; left > 0; --left) {
    if (!desc.arguments[left - 1]) return false;
  }
  return queue.or_drain([&] { return queue.quick_launch()(queue, *function, desc); }) == 0;
}

namespace api {

// In a header, so that it shares a frame with the generated function that checks its arguments.
[[gnu::always_inline]] inline void enqueue_launch(Queue& queue, Kernel& kernel,
                                                  const cp_launch_desc_t& desc) {
  if (!launch_quickly(queue, kernel, desc)) [[unlikely]]
    launch_with_checks(queue, kernel, desc);
}

}  // namespace api
}  // namespace cp::runtime
