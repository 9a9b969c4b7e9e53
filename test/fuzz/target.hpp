// What each file in targets/ defines, and what they share.
#pragma once

#include <string_view>

#include "support/error.hpp"

namespace cp::fuzz {

// Gives the input to a parser, and says whether that accepted it. Anything that it throws is a finding.
bool feed(std::string_view input);

// A refusal is an Error that blames the input and says why. Any other exception passes.
template <class Work>
bool accepts(const Work& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    if (error.code() == CP_RESULT_ERROR_INTERNAL || !*error.what()) throw;
    return false;
  }
}

// For what must hold of any input.
inline void require(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(cat("it is not so that ", claim));
}

}  // namespace cp::fuzz
