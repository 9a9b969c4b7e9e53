// The thread's last error, and the log.
#pragma once

#include <cp/adapter.h>

namespace cp::loader {

cp_result_t set_error(cp_result_t result, const char* function, const char* message) noexcept;

// While one lives, failures on this thread leave its last error as it is. For questions that the loader asks
// an adapter on its own behalf.
class KeepLastError {
 public:
  KeepLastError();
  KeepLastError(const KeepLastError&) = delete;
  KeepLastError& operator=(const KeepLastError&) = delete;
  ~KeepLastError();
};

// The whole message, and the same without the function's name.
const char* last_error() noexcept;
const char* last_cause() noexcept;

// Turns the exception in flight into a result.
cp_result_t report(const char* function) noexcept;

// Throws what an adapter's function returned, if it is a failure.
void check(cp_result_t result);

void log(cp_log_level_t level, const char* message) noexcept;

}  // namespace cp::loader
