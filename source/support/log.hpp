// The log of an adapter's code, which the loader writes.
#pragma once

#include <cp/adapter.h>

#include "support/text.hpp"

namespace cp {

// The loader's function. Null where there is no loader, as in a unit test.
inline void (*log_writer)(cp_log_level_t level, const char* line) = nullptr;

template <class... Parts>
void write_log(cp_log_level_t level, const Parts&... parts) {
  if (log_writer) log_writer(level, cat(parts...).c_str());
}

}  // namespace cp
