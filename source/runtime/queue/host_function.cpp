#include "runtime/queue/host_function.hpp"

#include "support/error.hpp"

namespace cp::runtime {
namespace {

thread_local bool inside = false;

struct Inside {
  Inside() {
    ++running_host_functions;
    inside = true;
  }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;
  ~Inside() {
    inside = false;
    --running_host_functions;
  }
};

}  // namespace

std::atomic<uint32_t> running_host_functions = 0;

bool this_thread_runs_host_function() noexcept { return inside; }

void refuse_host_function() {
  fail(CP_RESULT_ERROR_UNSUPPORTED,
       "a host function cannot make this call, since its queue waits for it; it may only free memory and "
       "release handles");
}

void HostCall::run(void* call) {
  auto& self = *static_cast<HostCall*>(call);
  const cp_host_function_t function = self.function;
  void* const data = self.data;
  self.begun = true;
  const Inside scope;
  function(data);
}

}  // namespace cp::runtime
