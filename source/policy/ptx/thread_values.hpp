// Works out, for each thread of a block, the registers that depend on nothing but the thread's index.
#pragma once

#include "policy/ptx/definitions.hpp"
#include "policy/ptx/program.hpp"

namespace cp::policy::ptx {

class ThreadValues {
 public:
  // One for each thread. Empty if they are not known.
  using Numbers = std::vector<uint32_t>;

  ThreadValues(const Program& program, uint32_t unit, const Code& code, const Definitions& definitions,
               uint32_t threads)
      : program_(program), unit_(unit), code_(code), definitions_(definitions), threads_(threads) {}

  // Addresses count from the first shared variable that is met. Those in any other are not known.
  Numbers of(const Atom& atom, int depth = 0);

 private:
  Numbers of_name(std::string_view name);
  Numbers of_register(const Atom& atom, int depth);
  Numbers result_of(const Instruction& instruction, int depth);

  const Program& program_;
  uint32_t unit_;
  const Code& code_;
  const Definitions& definitions_;
  uint32_t threads_;
  std::string_view variable_;
  std::unordered_map<uint32_t, Numbers> registers_;
};

}  // namespace cp::policy::ptx
