// Copies and fills whose stores go straight to memory. An ordinary store first reads the line that it writes,
// and evicts another for it; both are waste when the range is larger than the cache.
#pragma once

#include "core/queue.hpp"

namespace cp::host {

bool outgrows_cache(const core::Rows& destination);

void copy_streaming(char* destination, const char* source, size_t size);
void fill_streaming(const core::Rows& destination, std::string_view pattern);

}  // namespace cp::host
