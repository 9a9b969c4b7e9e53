#include "loader/errors.hpp"

#include <pthread.h>
#include <strings.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "generated/loader_api.hpp"
#include "support/api/names.hpp"
#include "support/error.hpp"

namespace cp::loader {
namespace {

// A thread_local string would be destroyed before the static objects that still call libcp at exit.
pthread_key_t message_key() {
  static const pthread_key_t key = [] {
    pthread_key_t created = 0;
    pthread_key_create(&created, std::free);
    return created;
  }();
  return key;
}

thread_local const char* message_text = "";
thread_local size_t cause_offset = 0;
thread_local bool keep_message = false;

constexpr std::array level_names = {"error", "warning", "info", "debug"};

int chosen_level() {
  const char* setting = secure_getenv("CP_LOG");
  if (!setting || !*setting) return CP_LOG_LEVEL_WARNING;
  for (size_t level = 0; level < level_names.size(); ++level) {
    if (strcasecmp(setting, level_names[level]) == 0) return static_cast<int>(level);
  }
  std::fprintf(stderr, "libcp warning: CP_LOG is '%s'; expected error, warning, info or debug\n", setting);
  return CP_LOG_LEVEL_WARNING;
}

}  // namespace

cp_result_t set_error(cp_result_t result, const char* function, const char* message) noexcept {
  if (keep_message) return result;
  char* text = nullptr;
  if (asprintf(&text, "%s: %s", function, message) < 0) text = nullptr;
  std::free(pthread_getspecific(message_key()));
  pthread_setspecific(message_key(), text);
  message_text = text ? text : "out of host memory for the error's message";
  cause_offset = text ? std::strlen(function) + 2 : 0;
  log(CP_LOG_LEVEL_DEBUG, message_text);
  return result;
}

KeepLastError::KeepLastError() { keep_message = true; }
KeepLastError::~KeepLastError() { keep_message = false; }

const char* last_error() noexcept { return message_text; }
const char* last_cause() noexcept { return message_text + cause_offset; }

cp_result_t report(const char* function) noexcept {
  return report_exception(
      [&](cp_result_t code, const char* message) { return set_error(code, function, message); });
}

void check(cp_result_t result) {
  if (result != CP_RESULT_SUCCESS) throw Error(result, last_cause());
}

void log(cp_log_level_t level, const char* message) noexcept {
  static const int chosen = chosen_level();
  if (level <= chosen) std::fprintf(stderr, "libcp %s: %s\n", level_names[level], message);
}

void api::get_last_error(const char*& message) { message = last_error(); }

void api::get_enum_name(const char* type, uint32_t value, const char*& name) {
  name = enum_name(type, value);
  if (!name) fail(CP_RESULT_ERROR_NOT_FOUND, "'", type, "' has no value ", value);
}

void api::get_version(const char*& version) { version = CP_VERSION; }

}  // namespace cp::loader
