// Shifts of one constant by another, such as `1u << N` where N is 32. If the amount is out of range, clang's
// front end folds the shift to poison, so no later step can give it a value. The source is changed instead.
#pragma once

#include <string>
#include <string_view>

#include "merge.hpp"

namespace cp::host {

// Whether the front end's IR has an integer that was folded to poison.
bool has_poison(const ir::Module& module);

// `warnings` are clang's about shift counts in the preprocessed `source`. Returns that source with a call
// added to the amount of each such shift, which keeps the front end from folding it.
std::string with_unfolded_shifts(std::string_view source, std::string_view warnings);

}  // namespace cp::host
