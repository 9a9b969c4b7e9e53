// What every call of the runtime API shares: the state of its thread, and how a failure becomes an error
// code.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cp/cp.hpp>

#include "support/text.hpp"

// For a function that compilers or older headers call, and that our headers do not declare.
#define CP_EXPORT extern "C" __attribute__((visibility("default")))

namespace cp::runtime_api {

using detail::fetch;
struct Stream;

// What stands between <<< and >>>.
struct Configuration {
  dim3 grid;
  dim3 block;
  size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

// It has no constructor or destructor to run, so it is valid all through a thread's life, and costs a launch
// no call.
struct Thread {
  cudaError_t last_error = cudaSuccess;
  int device = 0;
  Stream* default_stream = nullptr;  // What stream 0 means. Null until it is looked up, and after a change.
  bool per_thread_default = false;   // A _ptsz or _ptds call is running.
  uint32_t depth = 0;                // A launch's arguments may launch too, so configurations nest.
  std::array<Configuration, 2> configurations{};
};
[[gnu::tls_model("initial-exec")]] inline constinit thread_local Thread this_thread;

// A call's failure, on its way to answer().
struct Failure {
  cudaError_t code;
};

[[noreturn, gnu::cold]] void refuse(cudaError_t code);
// The same, for a failure that NVIDIA's runtime would not have had. The user is told why.
[[noreturn, gnu::cold]] void refuse(cudaError_t code, const std::string& reason);

inline void require(bool holds, cudaError_t code = cudaErrorInvalidValue) {
  if (!holds) [[unlikely]]
    refuse(code);
}

// What a pointer argument points to, which may not be null.
template <class Value>
Value& at(Value* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

// Writes a line to stderr, unless the same was written before. Most programs check no error code.
void tell(const std::string& message) noexcept;

// The code of the exception in flight. It tells the user of one that is not an everyday mistake in the
// arguments.
cudaError_t code_of_exception() noexcept;

// Runs a call's body, which throws or returns nothing, or returns a status such as cudaErrorNotReady.
template <class Body>
[[gnu::always_inline]] inline cudaError_t answer(Body body) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return cudaSuccess;
    } else {
      return body();
    }
  } catch (...) {
    return this_thread.last_error = code_of_exception();
  }
}

// From now on the process is ending, and a driver that has shut down is no news.
void note_exit() noexcept;

// The one instance of a type. It is never destroyed, so static destructors may still call the API.
template <class State>
State& global() {
  static State& state = *new State;
  return state;
}

}  // namespace cp::runtime_api
