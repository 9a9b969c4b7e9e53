// The names of the spec's enum values.
#pragma once

#include <cstdint>
#include <string_view>

namespace cp {

// Null if `type` has no such value.
const char* enum_name(std::string_view type, uint32_t value) noexcept;

}  // namespace cp
