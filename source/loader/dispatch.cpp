#include "loader/dispatch.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdio>

#include "layers/tracing.hpp"
#include "layers/validation.hpp"
#include "support/api/arguments.hpp"
#include "support/api/names.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace cp::loader {

const cp_dispatch_t* top_layer = nullptr;

namespace {

cp_result_t refusal_result = CP_RESULT_SUCCESS;
char refusal_message[512];
std::atomic<int> fork_hazards = 0;
bool validating = false;

cp_result_t refuse_from_now(cp_result_t result, const char* message) noexcept {
  std::snprintf(refusal_message, sizeof refusal_message, "%s", message);
  top_layer = &refusals;
  return refusal_result = result;
}

void after_fork_in_child() {
  if (fork_hazards == 0) return;
  refuse_from_now(CP_RESULT_ERROR_FORKED,
                  "this process was forked after libcp had started an adapter, whose threads it lacks; "
                  "fork before listing devices, or exec");
}

void install_layers() {
  bool tracing = false;
  const std::string setting = environment("CP_LAYERS");
  for (const std::string_view piece : split(setting, ',')) {
    const std::string name = lower_case(trim(piece));
    if (name == "validate") {
      validating = true;
    } else if (name == "trace") {
      tracing = true;
    } else if (!name.empty()) {
      fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "CP_LAYERS names '", name,
           "', but the layers are validate and trace", suggestion(name, {"validate", "trace"}));
    }
  }
  if (validating) top_layer = layers::validation_table(&routes);
  if (tracing) top_layer = layers::tracing_table(top_layer ? top_layer : &routes);
}

// The priority holds for static constructors that are linked into the same object.
[[gnu::constructor(101)]] void start() noexcept {
  pthread_atfork(nullptr, nullptr, after_fork_in_child);
  try {
    install_layers();
  } catch (...) {
    report_exception(refuse_from_now);
  }
}

// This runs after the destructors of everything that links the loader.
[[gnu::destructor(101)]] void finish() {
  if (validating) layers::report_leaks();
}

}  // namespace

cp_result_t refuse_null(const char* function, const char* name) noexcept try {
  checks::null_handle(name);
} catch (...) {
  return report(function);
}

cp_result_t refuse_all(const char* function) noexcept {
  return set_error(refusal_result, function, refusal_message);
}

void refuse_missing(const Tables& tables) {
  fail(CP_RESULT_ERROR_UNSUPPORTED, "the ", tables.name, " adapter does not have this function");
}

void require_declared(const Tables& tables, Features needs) {
  if (const Features missing = needs & ~tables.declared) {
    fail(CP_RESULT_ERROR_UNSUPPORTED, "the ", tables.name, " adapter does not have ",
         enum_name("cp_feature_t", first_feature(missing)));
  }
}

void require_own(const Tables& tables, const void* handle, const char* name) {
  if (handle && &tables_of(handle) != &tables) checks::foreign_handle(name);
}

void ForkHazard::begin() { ++fork_hazards; }
ForkHazard::~ForkHazard() { --fork_hazards; }

}  // namespace cp::loader
