// The thread's last error, and the log.
#pragma once

#include <cp/adapter.h>

namespace cp::loader {

cp_result_t set_error(cp_result_t result, const char* function, const char* message) noexcept;

// The whole message, and the same without the function's name.
const char* last_error() noexcept;
const char* last_cause() noexcept;

// Turns the exception in flight into a result.
cp_result_t report(const char* function) noexcept;

// Throws what an adapter's function returned, if it is a failure.
void check(cp_result_t result);

void log(cp_log_level_t level, const char* message) noexcept;

}  // namespace cp::loader
