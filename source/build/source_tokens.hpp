// Source as tokens, with its macros set aside. Nothing is expanded, and conditions are ignored.
#pragma once

#include <deque>
#include <map>
#include <span>

#include "build/job.hpp"

namespace cp::build {

using Tokens = std::vector<std::string_view>;

bool in_word(char letter);
bool is_word(std::string_view token);

// The position of the parenthesis that closes the one at `open`, or the end.
size_t closing(std::span<const std::string_view> tokens, size_t open);

// A unit of source, the files that it may include, and its -D options. The tokens point into it.
class SourceTokens {
 public:
  struct Macro {
    bool takes_arguments = false;
    Tokens parameters;
    Tokens body;
  };

  explicit SourceTokens(const Unit& source);

  std::vector<Tokens> files;  // Each directive is the one token "#".
  std::multimap<std::string_view, Macro> macros;

 private:
  void add(std::string_view text);
  void add_directive(const Tokens& directive);

  std::deque<std::string> texts_;
};

}  // namespace cp::build
