// The one error type inside libcp, and the one place where it becomes a cp_result_t.
#pragma once

#include <cp/cp.h>

#include <new>
#include <stdexcept>
#include <string>

#include "support/text.hpp"

namespace cp {

class Error : public std::runtime_error {
 public:
  Error(cp_result_t code, const std::string& message) : std::runtime_error(message), code_(code) {}
  cp_result_t code() const noexcept { return code_; }

 private:
  cp_result_t code_;
};

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(cp_result_t code, const Parts&... parts) {
  throw Error(code, cat(parts...));
}

// Hands the exception in flight to `report(code, message)`. Call it only inside a catch block.
template <class Report>
[[gnu::cold]] cp_result_t report_exception(Report report) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return report(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return report(CP_RESULT_ERROR_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception& error) {
    return report(CP_RESULT_ERROR_INTERNAL, error.what());
  } catch (...) {
    return report(CP_RESULT_ERROR_INTERNAL, "unknown exception");
  }
}

}  // namespace cp
