// The processor's floating-point mode while kernels run.
#pragma once

#include <cfenv>
#include <optional>
#include <set>
#include <string>

#include "targets/cpu/merge.hpp"

namespace cp::cpu {

// Makes the functions of a merged module that were built with --ftz=true flush float's denormals. The
// processor can do that at no cost, but then flushes double's too, so only kernels that use no double leave
// it to the processor. Returns their symbols; the others get instructions that flush.
std::set<std::string> arrange_flushing(llvm::Module& module);

// While it lives, the calling thread computes as a GPU does, whatever the application has set: it rounds to
// nearest, never traps, and keeps denormals unless `flush`. The thread then gets its own mode and flags back.
class FloatMode {
 public:
  explicit FloatMode(bool flush);
  ~FloatMode();
  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;

 private:
  unsigned sse_ = 0;
  std::optional<std::fenv_t> whole_;
};

}  // namespace cp::cpu
