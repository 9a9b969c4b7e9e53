// How users name kernels and variables.
#pragma once

#include <string>
#include <string_view>

namespace cp::policy {

// The source-level name with no return type or parameters: "ns::gemm<float, 4>". A C name stays as it is.
std::string display_name(std::string_view symbol);

// Whether `pattern` names `symbol`: a name or glob, mangled or demangled, or a bare template name.
bool matches(std::string_view pattern, std::string_view symbol);

// The symbol of a kernel's clone, and the way back: {kernel, variant}, the variant empty for any other
// symbol.
std::string variant_symbol(std::string_view kernel, std::string_view variant);
std::pair<std::string_view, std::string_view> split_variant(std::string_view symbol);

}  // namespace cp::policy
