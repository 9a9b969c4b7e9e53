// A variable.
#pragma once

#include "runtime/program/program.hpp"

namespace cp::runtime {

class Variable final : public Symbol {
 public:
  using Handle = cp_variable_handle_t;
  using Symbol::Symbol;

  // The instance in the device's current build, which the pointer keeps.
  std::shared_ptr<const cp_variable_info_t> on(uint32_t device) const;
};

}  // namespace cp::runtime
