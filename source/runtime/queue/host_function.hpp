// The application's functions that queues call. One that called back into libcp could wait for itself, and
// CUDA and HIP forbid it any call of theirs, so libcp notes when a thread is inside one.
#pragma once

#include <cp/cp.h>

#include <atomic>

namespace cp::runtime {

// On all threads together. While it is zero, no call needs to look at its own thread.
[[gnu::visibility("hidden")]] extern std::atomic<uint32_t> running_host_functions;

bool this_thread_runs_host_function() noexcept;
[[noreturn, gnu::cold]] void refuse_host_function();

inline bool any_host_function_runs() { return running_host_functions.load(std::memory_order_relaxed) != 0; }
inline bool in_host_function() { return any_host_function_runs() && this_thread_runs_host_function(); }

inline void require_outside_host_function() {
  if (in_host_function()) [[unlikely]]
    refuse_host_function();
}

// A function and its argument. A queue is given run() and a pointer to this.
struct HostCall {
  HostCall(cp_host_function_t function, void* data) : function(function), data(data) {}
  static void run(void* call);

  cp_host_function_t function;
  void* data;
  std::atomic<bool> begun = false;  // From then on, a call that is made only once may be destroyed.
};

}  // namespace cp::runtime
