// What a function's instructions do to memory that other threads can reach.
#pragma once

#include <set>
#include <string>

#include "targets/clang/lane_order.hpp"
#include "targets/cpu/control_flow.hpp"

namespace cp::cpu {

using namespace clang::lane_order;

// Tells the effects of one function's instructions. It points into the function, so an edit invalidates it.
class Accesses {
 public:
  // An access through one of the pointers in `as_volatile` counts as volatile.
  Accesses(const llvm::Function& function, const llvm::Module& module, std::set<std::string> as_volatile = {})
      : module_(module), definitions_(function), as_volatile_(std::move(as_volatile)) {}

  const Definitions& definitions() const { return definitions_; }

  Effects effects(const llvm::Instruction& instruction) const;
  Effects effects(const llvm::Block& block) const;
  // Whether the instruction is a read that the compiler must repeat each time.
  bool reads_afresh(const llvm::Instruction& instruction) const;
  // Whether a loop that holds the instruction can see what other threads write meanwhile.
  bool lets_writes_show(const llvm::Instruction& instruction) const;

 private:
  bool is_local(const std::string& pointer) const;
  bool calls_kernel_code(const llvm::Instruction& instruction) const;

  const llvm::Module& module_;
  Definitions definitions_;
  std::set<std::string> as_volatile_;
};

// The effects of all the function's instructions together.
Effects effects_of(const llvm::Function& function, const llvm::Module& module);

// Whether the function has a volatile load and store at different places of one array, to pass values.
bool exchanges_through_volatile(const llvm::Function& function, const llvm::Module& module);

// Whether the function has a volatile or atomic access or a fence, with which threads can signal each other.
bool may_communicate(const llvm::Function& function);

}  // namespace cp::cpu
