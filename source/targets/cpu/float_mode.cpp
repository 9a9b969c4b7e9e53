#include "targets/cpu/float_mode.hpp"

#ifdef __x86_64__
#include <fpu_control.h>
#include <pmmintrin.h>
#endif

#include <algorithm>

#include "targets/clang/denormals.hpp"

namespace cp::cpu {
namespace {

#ifdef __x86_64__
constexpr bool processor_can_flush = true;
#else
constexpr bool processor_can_flush = false;
#endif

// Whether the function uses double, or calls other code that might.
bool may_use_double(const llvm::Function& function, const llvm::Module& module) {
  const auto is_double = [](const std::string& type) { return llvm::lanes_of(type).second == "double"; };
  return any_instruction(function, [&](const llvm::Instruction& instruction) {
    if (is_double(instruction.type) ||
        std::ranges::any_of(instruction.operands, is_double, &llvm::Value::type))
      return true;
    if (instruction.opcode != "call") return false;
    const llvm::Function* callee = module.function(instruction.callee);
    return callee == nullptr || !callee->blocks.empty();
  });
}

}  // namespace

std::set<std::string> arrange_flushing(llvm::Module& module) {
  std::set<std::string> kernels;
  for (llvm::Function& function : module.functions) {
    if (function.blocks.empty() || !clang::flushes_denormals(function, module)) continue;
    const bool by_processor = processor_can_flush && is_kernel(function) && !may_use_double(function, module);
    if (by_processor) kernels.insert(llvm::symbol_of(function.name));
    clang::flush_denormals(function, module, by_processor ? clang::Flush::calls : clang::Flush::everything);
    function.suffix.erase(function.suffix.find(clang::flush_attribute), clang::flush_attribute.size());
  }
  return kernels;
}

// Saving the whole environment takes as long as a small block does. On x86 the SSE register is enough, unless
// the application has changed the x87 unit's mode, which parts of the C library obey.
FloatMode::FloatMode([[maybe_unused]] bool flush) {
  bool save_whole = true;
#ifdef __x86_64__
  fpu_control_t x87 = 0;
  _FPU_GETCW(x87);
  save_whole = x87 != _FPU_DEFAULT;
  sse_ = _mm_getcsr();
#endif
  if (save_whole) {
    std::fegetenv(&whole_.emplace());
    std::fesetenv(FE_DFL_ENV);
  }
#ifdef __x86_64__
  _mm_setcsr(_MM_MASK_MASK | (sse_ & _MM_EXCEPT_MASK) |
             (flush ? _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON : 0));
#endif
}

FloatMode::~FloatMode() {
  if (whole_) std::fesetenv(&*whole_);
#ifdef __x86_64__
  _mm_setcsr(sse_);
#endif
}

}  // namespace cp::cpu
