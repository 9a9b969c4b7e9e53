#include "tune/runner.hpp"

#include <chrono>

#include "support/error.hpp"

namespace cp::tune {

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void CallbackRunner::load(std::span<cp_tune_code_t> codes) {
  check_callback(work_.load(work_.data, codes.size(), codes.data()), "cpTuneWork", "load");
}

void CallbackRunner::time(std::span<void* const> handles, bool cold, std::span<double> seconds) {
  check_callback(work_.time(work_.data, handles.size(), handles.data(), cold, seconds.data()), "cpTuneWork",
                 "time");
}

void CallbackRunner::unload(void* handle) noexcept {
  if (work_.unload) work_.unload(work_.data, handle);
}

void CallbackRunner::show(const cp_tune_progress_t& progress) {
  if (work_.progress) check_callback(work_.progress(work_.data, &progress), "cpTuneWork", "progress");
}

void check_callback(cp_result_t result, const char* entry, const char* name) {
  if (result == CP_RESULT_SUCCESS) return;
  const char* message = "";
  cpGetLastError(&message);
  const std::string cause = *message ? cat("; libcp's last error was: ", message) : "";
  const char* result_name = nullptr;
  const bool known = cpGetEnumName("cp_result_t", result, &result_name) == CP_RESULT_SUCCESS;
  fail(result, entry, ": the ", name, " callback returned ", known ? result_name : cat(result), cause);
}

}  // namespace cp::tune
