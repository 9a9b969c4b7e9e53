#include "runtime/object.hpp"

#include <cstdio>

#include "runtime/queue/host_function.hpp"
#include "support/api/names.hpp"

namespace cp::runtime {
namespace {

std::atomic<Object*> postponed = nullptr;

}  // namespace

const cp_loader_interface_t* loader = nullptr;

cp_result_t report(const char* function) noexcept {
  return report_exception(
      [&](cp_result_t code, const char* message) { return loader->set_error(code, function, message); });
}

void log_exception(const char* what) noexcept {
  report_exception([&](cp_result_t code, const char* message) {
    char line[512];
    std::snprintf(line, sizeof line, "%s: %s", what, message);
    loader->log(code == CP_RESULT_ERROR_DEVICE_FAULT ? CP_LOG_LEVEL_INFO : CP_LOG_LEVEL_ERROR, line);
    return code;
  });
}

void check_service(cp_result_t result, std::string_view what) {
  if (result != CP_RESULT_SUCCESS) fail(result, what, ": ", loader->get_error());
}

// An object's end may wait or call the driver, which a host function must not.
void Object::end_when_possible() noexcept { in_host_function() ? postpone_end() : end(); }

void Object::postpone_end() noexcept {
  next_postponed_ = postponed;
  while (!postponed.compare_exchange_weak(next_postponed_, this)) {
  }
}

bool Object::any_postponed() noexcept { return postponed != nullptr; }

void Object::end_postponed() noexcept {
  if (!any_postponed() || in_host_function()) return;
  for (Object* object = postponed.exchange(nullptr); object;)
    std::exchange(object, object->next_postponed_)->end();
}

void Object::refuse(cp_feature_t missing) const {
  fail(CP_RESULT_ERROR_UNSUPPORTED, label(), " does not have ", enum_name("cp_feature_t", missing),
       has(CP_FEATURE_EXECUTION) ? "" : ": an offline device builds, but does not run");
}

}  // namespace cp::runtime
