// Static device variables in the IR that clang makes of CUDA or HIP source.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::clang {

// Clang renames a static variable that host code mentions to "NAME.static.HASH". When it is told to keep
// every variable, it also leaves a second one, NAME, which kernels do not use. This makes them one static
// NAME. For NVIDIA's target, whose names have no dots, `mark` is "__static__".
std::string with_single_statics(std::string ir, const std::string& unit_name,
                                std::string_view mark = ".static.");

// The list of variables that are neither removed nor replaced by their initial values. Null if there is none.
llvm::Global* kept_list(llvm::Module& module);

bool is_static(const llvm::Global& global);
bool host_may_write(const llvm::Global& global);

// Clang is told to keep every variable, since the host may write a static one. That also keeps the constants
// of every header, which this lets go again.
std::string without_kept_constants(const std::string& text, const std::string& name);

// Removes clang's list of the kernels and variables that host code names. Their addresses may be unknown
// until load, and SPIR-V has none for kernels.
std::string without_host_uses(std::string ir, const std::string& unit_name);

}  // namespace cp::clang
