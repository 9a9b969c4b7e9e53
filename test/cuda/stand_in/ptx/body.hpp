// Reads the body of a PTX function into code that the interpreter runs.
#pragma once

#include <functional>
#include <optional>

#include "ir/ptx/unit.hpp"
#include "machine.hpp"

namespace stand_in::ptx {

// What a name stands for.
struct Symbol {
  Operand operand;
  size_t shared_bytes = 0;  // If it is a static shared variable.
  const Function* function = nullptr;
};

// What a body needs of the module around it.
struct Surroundings {
  std::function<std::optional<Symbol>(std::string_view name)> find;
  // Makes room for a variable in shared, global or constant memory.
  std::function<Symbol(const cp::ptx::Declaration&)> define;
};

// Fails with a cp::Error that quotes the first instruction that the interpreter does not know.
void read_body(const cp::ptx::Unit& unit, const cp::ptx::Function& source, const Surroundings& surroundings,
               Function& function);

// The bits of an integer, or of a floating-point number in hexadecimal, such as 0f3F800000.
std::optional<uint64_t> literal_bits(std::string_view text);

}  // namespace stand_in::ptx
