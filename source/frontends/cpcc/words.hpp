// Splitting text into words, as nvcc does with its lists and options files. Nothing is ever expanded.
#pragma once

#include "support/text.hpp"

namespace cp::cpcc {

// Words between blanks. Quotes and backslashes protect blanks, and are removed.
Strings split_words(std::string_view text);

// The items of "a,b". `\,` is a comma inside an item.
Strings split_list(std::string_view text);

// The macros of -D. "A=1,B" is two. "SHAPE=4,4" and "MIN(a,b)=..." are one, since no name follows the comma
// or it is in brackets.
Strings split_macros(std::string_view text);

// The options of -Xcompiler, parted by blanks or commas. -Wl,... and -fsanitize=a,b stay whole.
Strings split_options(std::string_view text);

// The words as one would type them, for messages.
std::string as_typed(const Strings& words);

}  // namespace cp::cpcc
