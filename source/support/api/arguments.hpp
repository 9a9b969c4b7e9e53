// What the generated argument checks are made of.
#pragma once

#include <cp/cp.h>

#include <cstring>

#include "support/api/features.hpp"

namespace cp {

// Reads an enum as an integer: a C caller may pass any value, which would be undefined to read as the enum.
template <class Enum>
uint32_t raw(const Enum& value) {
  static_assert(sizeof value == sizeof(uint32_t));
  uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

inline const cp_extension_t* extension(const void* next) { return static_cast<const cp_extension_t*>(next); }

template <class Extension>
const Extension* find_extension(const void* next, cp_extension_type_t type) {
  while (next && extension(next)->type != type) next = extension(next)->next;
  return static_cast<const Extension*>(next);
}

namespace checks {

[[noreturn, gnu::cold]] void null_argument(const char* name);
[[noreturn, gnu::cold]] void null_argument(const char* name, size_t index);
[[noreturn, gnu::cold]] void null_handle(const char* name);
[[noreturn, gnu::cold]] void null_handle(const char* name, size_t index);
[[noreturn, gnu::cold]] void foreign_handle(const char* name);
[[noreturn, gnu::cold]] void unknown_value(const char* name, const char* type, uint32_t value);
[[noreturn, gnu::cold]] void unknown_flags(const char* name, uint32_t flags);
[[noreturn, gnu::cold]] void unknown_extension(const char* descriptor, uint32_t type);

// The features that a launch's arguments need: LOCAL_ARGUMENTS if one has a size but no value.
Features features_of_arguments(const cp_launch_desc_t& desc);

// Refuses an extension that a chain holds twice, and so also a chain that loops.
void require_once(uint64_t& seen, uint32_t type, const char* descriptor);

}  // namespace checks
}  // namespace cp
