// Shifts of one constant by another, such as `1u << N` where N is 32. If the amount is out of range, clang's
// front end folds the shift to poison or to a value of its own, so no later step can give it NVIDIA's. The
// source is changed instead, at the places that clang warns of.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cp::clang {

// The options that make clang warn of such shifts, and whether its messages do.
std::vector<std::string> shift_warning_options();
bool warns_of_shifts(std::string_view messages);

// Makes each shift in preprocessed `source` that `messages` warn of call an operator of long_shifts.h.
std::string with_defined_shifts(std::string_view source, std::string_view messages);

}  // namespace cp::clang
