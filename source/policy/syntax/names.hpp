// How users name kernels and variables.
#pragma once

#include <cp/cp.h>

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cp::policy {

// A symbol without what a compiler or libcp added to set it apart from those of other units.
std::string_view source_symbol(std::string_view symbol);

// The source-level name with no return type or parameters: "ns::gemm<float, 4>". A C name stays as it is.
std::string display_name(std::string_view symbol);

// Whether `pattern` names `symbol`: a name or glob, mangled or demangled, or a bare template name.
bool matches(std::string_view pattern, std::string_view symbol);

// Whether one of `sorted_names` is the symbol or its display name.
bool is_listed(const std::vector<std::string>& sorted_names, const std::string& symbol);

// The one of `kernels` that `name` stands for: any by its symbol, or one that is no variant by the most
// specific match. Fails with NOT_FOUND or INVALID_ARGUMENT, in a message that calls their program `owner`.
const cp_kernel_info_t& find_kernel(std::span<const cp_kernel_info_t> kernels, const std::string& name,
                                    std::string_view owner);

// A symbol, demangled once, for matching against many patterns.
class Name {
 public:
  explicit Name(std::string_view symbol);

  // Zero if `pattern` does not name the symbol. Otherwise higher for a more specific pattern: a whole name
  // beats all others, which rank by their number of literal characters.
  size_t specificity(std::string_view pattern) const;

 private:
  std::vector<std::string> whole_;      // Symbol, signature and display name, without spaces.
  std::vector<std::string> partial_;    // Without template arguments, without namespaces, and without both.
  std::vector<std::string> respelled_;  // A template's instance, with its arguments in one fixed spelling.
};

// Fails with INVALID_POLICY unless `variant` is a C identifier that split_variant can find again.
void validate_variant_name(std::string_view variant);

// The symbol of a kernel's clone, and the way back: {kernel, variant}, the variant empty for any other
// symbol.
std::string variant_symbol(std::string_view kernel, std::string_view variant);
std::pair<std::string_view, std::string_view> split_variant(std::string_view symbol);

}  // namespace cp::policy
