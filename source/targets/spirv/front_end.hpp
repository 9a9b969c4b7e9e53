// From images to one SPIR-V module, with clang, LLVM's tools and llvm-spirv as child processes. A single
// SPIR-V image needs none of them. Each function adds the tools' diagnostics to `log`.
#pragma once

#include "build/toolchain.hpp"

namespace cp::spirv {

// The tools, for Toolchain::identity.
std::string front_end_identity();
// The same tools, for Toolchain::compilers.
Strings front_end_compilers();

// Source and OpenCL C become unoptimised LLVM IR; SPIR-V is checked and returned.
build::Unit translate_unit(const build::Unit& unit, std::string& log);

// Whether a translated unit is what translate_unit gives, which is the same for every device.
bool is_portable(const build::Unit& unit);

// Links and optimises the job's translated units, and gives its constants their values. A single SPIR-V unit
// is optimised only for an -O option, and is otherwise returned byte for byte.
std::string link_units(const build::Job& job, std::string& log);

// Whether the option is one of the optimiser's levels, such as -O2.
bool is_level(std::string_view option);

// Whether it is one of Intel's options, which clang does not take.
bool is_for_driver_alone(std::string_view option);

// The options that are for the driver's compiler: -ze-..., and -cl-... other than the language's version.
std::vector<std::string> driver_options(const std::vector<std::string>& options);

}  // namespace cp::spirv
