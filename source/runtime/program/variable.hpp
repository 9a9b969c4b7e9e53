// The object behind a variable handle: a symbol of a program, which has an instance on each device.
#pragma once

#include "runtime/program/program.hpp"

namespace cp::runtime {

class Variable final : public Symbol {
 public:
  using Handle = cp_variable_handle_t;
  using Symbol::Symbol;

  // The variable in the device's current build. The pointer keeps that build alive.
  std::shared_ptr<const cp_variable_info_t> on(uint32_t device) const;
};

}  // namespace cp::runtime
