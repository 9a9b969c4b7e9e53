// Gives NVIDIA's results to the shifts and float-to-integer conversions that C++ and LLVM leave undefined.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::clang {

// Asks clang's front end to write each cast from float to integer as a call of llvm.fptosi.sat or
// llvm.fptoui.sat. It would otherwise replace the cast of a constant that is out of range with poison.
inline constexpr std::string_view casts_as_calls = "-fno-strict-float-cast-overflow";

// What such a call in a module stands for: a C++ cast, or LLVM's own operation, which is defined already.
enum class SaturatingCalls { are_casts, are_llvm };

// Run this before the optimiser, which takes an undefined result as licence to remove code. The code that it
// adds is compares and selects, which vectorise, and which fold away where an operand's range is known.
void define_arithmetic(llvm::Module& module, SaturatingCalls calls);

// For NVIDIA's GPUs, whose own instructions do the rest: a conversion to 8 or 16 bits goes through 32.
void widen_narrow_conversions(llvm::Module& module);

}  // namespace cp::clang
