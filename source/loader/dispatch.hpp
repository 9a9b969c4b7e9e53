// How a call finds its way: through the layers, if any, and then by the first word of its handle.
#pragma once

#include <cp/adapter.h>

#include "loader/errors.hpp"
#include "support/api/features.hpp"

namespace cp::loader {

// One adapter's tables. Its handles point at the first, and so at the whole.
struct Tables {
  cp_dispatch_t routed;  // The adapter's own function, or a gate that checks the request first.
  cp_dispatch_t own;
  Features declared;
  const char* name;
};

// Null unless CP_LAYERS names a layer, or all calls are refused.
[[gnu::visibility("hidden")]] extern const cp_dispatch_t* top_layer;

extern const cp_dispatch_t routes;    // What is below the layers.
extern const cp_dispatch_t refusals;  // Fails every call with the reason that was given.

void fill_routed(Tables& tables, bool trusted);

inline const cp_dispatch_t* dispatch_of(const void* handle) {
  return static_cast<const cp_handle_base_t*>(handle)->dispatch;
}
inline const cp_dispatch_t& table_of(const void* handle) { return *dispatch_of(handle); }
inline const Tables& tables_of(const void* handle) {
  return reinterpret_cast<const Tables&>(table_of(handle));
}

[[gnu::cold]] cp_result_t refuse_null(const char* function, const char* name) noexcept;
[[gnu::cold]] cp_result_t refuse_all(const char* function) noexcept;
[[noreturn]] void refuse_missing(const Tables& tables);
void require_declared(const Tables& tables, Features needs);
void require_own(const Tables& tables, const void* handle, const char* name);

// While one of these lives, the process holds a lock or a driver's threads that a forked child would lack.
// Such a child gets CP_RESULT_ERROR_FORKED from every call, instead of hanging.
class ForkHazard {
 public:
  ForkHazard() { begin(); }
  ForkHazard(const ForkHazard&) = delete;
  ForkHazard& operator=(const ForkHazard&) = delete;
  ~ForkHazard();

  // Starts one that never ends.
  static void begin();
};

}  // namespace cp::loader
