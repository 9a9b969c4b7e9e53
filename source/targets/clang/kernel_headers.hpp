// <cp/kernel.h> and its parts, which every compiler is given from memory.
#pragma once

#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

namespace cp {

// A built-in header: its name in an #include, and its text. Both end in a NUL.
using Header = std::pair<std::string_view, std::string_view>;

// Returns <cp/kernel.h> and its parts, followed by `others`.
std::vector<Header> kernel_headers(std::initializer_list<Header> others = {});

}  // namespace cp
