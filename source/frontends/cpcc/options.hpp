// The options that cpcc knows, and what each does to the command.
#pragma once

#include <functional>

#include "frontends/cpcc/command.hpp"

namespace cp::cpcc {

struct Option {
  enum class Value {
    none,
    one,         // After '=', or the next word.
    list,        // The same, with commas. `apply` gets each item.
    joined,      // As `one`, or right after the first name: -DN.
    joined_list  // As `list`, or right after the first name: -lm,dl.
  };
  using Apply = std::function<void(Command&, const std::string& value)>;

  Strings names;
  Value value = Value::none;
  Apply apply;
};

const std::vector<Option>& known_options();

// Takes options as GCC and clang do: those of -Xcompiler, and those that hipcc takes directly.
void add_compiler_options(Command& command, const Strings& options);

// Whether hipcc would pass this option on to clang, which then checks it.
bool is_compiler_option(std::string_view option);

}  // namespace cp::cpcc
