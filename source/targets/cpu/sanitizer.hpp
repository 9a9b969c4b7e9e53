// AddressSanitizer's runtime, which the application brings: libcp links none.
#pragma once

#include <cstddef>
#include <string>

namespace cp::cpu {

struct Sanitizer {
  // Null if this process does not have it.
  static const Sanitizer* get();

  void (*start_switch)(void** kept, const void* bottom, size_t size);
  void (*finish_switch)(void* kept, const void** old_bottom, size_t* old_size);
  void (*unpoison)(const void* start, size_t size);
  const void* (*first_poisoned)(const void* start, size_t size);
  void (*report)(void* pc, void* frame, void* stack, const void* address, int is_write, size_t size,
                 unsigned);
};

// Whether instrumented code takes this symbol from the runtime.
bool is_sanitizer_symbol(const std::string& symbol);

// What to bind such a symbol to. Fails with UNSUPPORTED if the process has no runtime, or one that lacks it.
void* sanitizer_function(const std::string& symbol);

}  // namespace cp::cpu
