// Copies and fills whose stores go straight to memory. An ordinary store first reads the line that it writes,
// and evicts another for it; both are waste when the range is larger than the cache.
#pragma once

#include "runtime/queue/queue.hpp"

namespace cp::host {

bool outgrows_cache(const runtime::Rows& destination);

void copy_streaming(char* destination, const char* source, size_t size);
void fill_streaming(const runtime::Rows& destination, std::string_view pattern);

}  // namespace cp::host
