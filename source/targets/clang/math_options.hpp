// NVIDIA's options for floating-point arithmetic: --use_fast_math and its parts.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace cp::clang {

// Unlike clang's -ffast-math, none of these lets a compiler reorder arithmetic or assume finite values.
struct MathOptions {
  // A part that is given by itself wins over --use_fast_math, in any order. Fails with INVALID_ARGUMENT for a
  // value other than true or false.
  explicit MathOptions(std::span<const std::string> options);

  // Clang's options for flushing and fusing. Division and roots need none: exact results are always allowed.
  std::vector<std::string> for_clang() const;

  bool flush = false;          // --ftz
  bool exact_division = true;  // --prec-div
  bool exact_root = true;      // --prec-sqrt
  bool fuse = true;            // --fmad

  std::vector<std::string> given;   // The options that were read.
  std::vector<std::string> others;  // The rest.
};

}  // namespace cp::clang
