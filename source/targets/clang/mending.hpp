// Compiles source that clang would refuse or get wrong as it stands. Most source is compiled once. The rest
// is preprocessed, so that nothing is hidden in a macro, and changed.
#pragma once

#include <functional>

#include "support/files.hpp"
#include "support/text.hpp"

namespace cp::clang {

// A target's own change to preprocessed source, and how the first compile shows that it is needed.
struct Mending {
  std::function<bool(std::string_view)> needed_for_ir;  // Optional.
  std::function<bool(std::string_view)> needed_for_error;
  std::function<std::string(std::string_view)> apply;
};

// Returns the IR. It also mends constant shifts that are too long (constant_shifts.hpp).
std::string compile_mended(const TemporaryFolder& folder, const std::string& source, Strings options,
                           const Mending& mending, std::string& log);

}  // namespace cp::clang
