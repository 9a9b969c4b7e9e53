// Which variable each address in shared memory points into, so that the data of one variable is not taken for
// the pointers in another.
#pragma once

#include "ir/ptx/code.hpp"
#include "policy/ptx/program.hpp"

namespace cp::policy::ptx {

class SharedVariables {
 public:
  SharedVariables(Program& program, uint32_t unit, const Code& code);

  // The variable's number in the program. Zero if the address may be in any.
  uint32_t of(const Atom& address) const;

 private:
  // A variable's number, zero for any variable, or one of these.
  using Guess = int64_t;
  static constexpr Guess no_address = -1;
  static constexpr Guess unset = -2;

  static Guess either(Guess one, Guess other);
  static Guess sum(Guess one, Guess other);
  Guess guess(const Atom& atom) const;
  Guess result_of(const Instruction& instruction) const;
  bool refine();

  const Program& program_;
  uint32_t unit_;
  const Code& code_;
  std::vector<Guess> declarations_;
  std::vector<Guess> registers_;
};

}  // namespace cp::policy::ptx
