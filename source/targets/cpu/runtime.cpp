#include "targets/cpu/runtime.hpp"

#include <bit>
#include <chrono>
#include <cmath>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "policy/syntax/names.hpp"
#include "support/error.hpp"
#include "support/library.hpp"
#include "targets/clang/printing.hpp"
#include "targets/cpu/fiber_blocks.hpp"
#include "targets/cpu/math_calls.hpp"
#include "targets/cpu/scheduler.hpp"

namespace cp::cpu {
namespace {

struct Running {
  BlockState* state;
  const std::string* kernel;
  sigjmp_buf escape;
  bool faulted;
  const char* what;
  const char* file;
  unsigned line;
  const std::function<void()>* on_long_wait;
  uint32_t polling_block;  // Its index along x.
  uint64_t polls;
};

thread_local Running running;

BlockState* current_state() { return running.state; }

// Jumps back to run_blocks(). Kernels have no unwind tables to throw through, and no resources to release.
[[noreturn]] void fault(const char* what, const char* file, unsigned line) {
  running.what = what;
  running.file = file;
  running.line = line;
  running.faulted = true;
  abandon_fibers();
  siglongjmp(running.escape, 1);
}

// Stands in for __cxa_pure_virtual, which an abstract class's virtual table names.
[[noreturn]] void pure_virtual() { fault("it called a pure virtual function", nullptr, 0); }

uint64_t now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Gives up the processor and returns the time. What the kernel waits for may need this processor to run.
uint64_t yield() {
  std::this_thread::yield();
  return now();
}

// The code generator's calls that round to bfloat16, which libgcc has only from GCC 13. They return its bits
// in the low half of a floating-point register.
float round_float_to_bfloat(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return std::bit_cast<float>(std::isnan(value) ? 0x7fffU : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

float round_double_to_bfloat(double value) {
  // To the odd one of the two floats beside it first, so that rounding twice gives what rounding once would.
  const auto near = static_cast<float>(value);
  if (near == value || std::isnan(value)) return round_float_to_bfloat(near);
  const uint32_t toward_zero = std::bit_cast<uint32_t>(near) - (std::fabs(near) > std::fabs(value) ? 1 : 0);
  return round_float_to_bfloat(std::bit_cast<float>(toward_zero | 1));
}

// vprintf for kernels, which pack the arguments into a buffer, each at its natural alignment. As CUDA's, it
// returns the number of arguments, -1 for no format, or -2 for a failure.
int print(const char* format, const char* arguments) noexcept {
  if (format == nullptr) return -1;
  int count = 0;
  size_t offset = 0;
  const auto next = [&](clang::PrintedKind kind) {
    const size_t size = kind == clang::PrintedKind::narrow ? 4 : 8;
    uint64_t bits = 0;
    offset = (offset + size - 1) / size * size;
    if (arguments != nullptr) std::memcpy(&bits, arguments + offset, size);
    offset += size;
    ++count;
    return bits;
  };
  try {
    const std::string text = clang::printed_text(format, next);
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
    return count;
  } catch (const std::bad_alloc&) {
    return -2;
  }
}

}  // namespace

void* runtime_function(const std::string& symbol) {
  if (symbol == fault_symbol) return reinterpret_cast<void*>(&fault);
  if (symbol == state_symbol) return reinterpret_cast<void*>(&current_state);
  if (symbol == yield_symbol) return reinterpret_cast<void*>(&yield);
  if (symbol == print_symbol) return reinterpret_cast<void*>(&print);
  if (symbol == schedule_symbol) return reinterpret_cast<void*>(&schedule);
  if (symbol == exchange_symbol) return reinterpret_cast<void*>(&exchange);
  if (symbol == pause_symbol) return reinterpret_cast<void*>(&pause_fiber);
  if (symbol == descend_symbol) return reinterpret_cast<void*>(&descend);
  // The process may have replaced the C library's, as AddressSanitizer does.
  if (symbol == "malloc") return reinterpret_cast<void*>(&std::malloc);
  if (symbol == "free") return reinterpret_cast<void*>(&std::free);
  if (symbol == "__truncsfbf2") return reinterpret_cast<void*>(&round_float_to_bfloat);
  if (symbol == "__truncdfbf2") return reinterpret_cast<void*>(&round_double_to_bfloat);
  if (symbol == "__cp_clock") return reinterpret_cast<void*>(&now);
  if (symbol == "__cxa_pure_virtual") return reinterpret_cast<void*>(&pure_virtual);
  if (void* function = math_function(symbol)) return function;
  // A look-up in libm searches libc too.
  static const auto& math = *new Library("libm.so.6");
  if (void* function = math.find(symbol.c_str())) return function;
  static const auto& support = *new Library("libgcc_s.so.1");
  return support.find(symbol.c_str());
}

std::string running_thread() {
  return cat("kernel ", policy::display_name(*running.kernel), ", block (", join(running.state->block_id),
             "), thread (", join(running.state->thread_id), ')');
}

void note_poll() noexcept {
  constexpr uint64_t polls_between_yields = 64;
  constexpr uint64_t long_wait = 2048;
  if (running.polling_block != running.state->block_id[0]) running.polls = 0;
  running.polling_block = running.state->block_id[0];
  if (++running.polls == long_wait) (*running.on_long_wait)();
  if (running.polls % polls_between_yields == 0) std::this_thread::yield();
}

void run_blocks(EntryFunction* entry, const void* arguments, BlockState& state, const std::string& kernel,
                const std::function<void()>& on_long_wait) {
  running.state = &state;
  running.on_long_wait = &on_long_wait;
  running.polls = 0;
  running.kernel = &kernel;
  running.faulted = false;
  if (sigsetjmp(running.escape, 0) == 0) entry(arguments, &state);
  if (!running.faulted) return;
  fail(CP_RESULT_ERROR_DEVICE_FAULT, "kernel ", policy::display_name(kernel), ", block (",
       join(state.block_id), "): ", running.file == nullptr ? "" : cat(running.file, ':', running.line, ": "),
       running.what == nullptr ? "it trapped" : running.what);
}

}  // namespace cp::cpu
