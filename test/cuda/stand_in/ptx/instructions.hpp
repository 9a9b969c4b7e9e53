// Turns one PTX instruction into an Op.
#pragma once

#include <optional>
#include <string_view>

#include "machine.hpp"

namespace stand_in::ptx {

// An instruction whose names are resolved. A decoder takes out each qualifier that it honours, so one that is
// left over makes the instruction unknown.
struct Statement {
  // Takes out all of these, and returns whether there was any.
  bool take(std::initializer_list<std::string_view> wanted);
  // Takes out the first type. Its `bits` are 0 if there is none.
  Type take_type();

  std::string_view name;
  std::vector<std::string_view> qualifiers;
  std::vector<std::vector<Operand>> operands;  // Each is one, or those in {} or ().
  std::string special;                         // A special register that it reads, such as "%tid.x".
};

// Each returns what runs the instruction, or null if it does not know it. `op` has the operands in one list.
Op::Run decode_arithmetic(Statement& statement, Op& op);
Op::Run decode_access(Statement& statement, Op& op);
Op::Run decode_control(Statement& statement, Op& op);

// What a call of CUDA's __assertfail has in place of a Function's address.
inline constexpr uint64_t failed_assertion = 1;

}  // namespace stand_in::ptx
