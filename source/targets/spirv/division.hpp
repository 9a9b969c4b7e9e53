// Division and square roots of `float`. The other targets round them correctly, but OpenCL lets a driver be
// off by a few units in the last place unless it is told otherwise, and Intel's compiler for GPUs is.
#pragma once

#include <optional>

#include "build/job.hpp"

namespace cp::spirv {

// What a build asks of these operations, from least to most.
enum class Division {
  approximate,  // Its options allow approximate results.
  usual,        // OpenCL C and SPIR-V: exact if the driver has an option for that.
  exact,        // Source, and whatever is built with --prec-div=true or --prec-sqrt=true.
};

inline constexpr std::string_view exact_division_option = "-cl-fp32-correctly-rounded-divide-sqrt";

// The comment that ends the IR of a unit of source or OpenCL C. It keeps what the unit asks until the link.
std::string division_note(const build::Unit& unit);

// A driver has one setting for a whole program, so this is the most that any translated unit asks.
Division division_of(const build::Job& job);

// For a driver without that option: computes these operations in `double`, where OpenCL does round them
// correctly. Rounding that result again gives the correct `float`. Empty if the module has none of them.
std::optional<std::string> with_division_in_double(const std::string& module, const std::string& name);

}  // namespace cp::spirv
