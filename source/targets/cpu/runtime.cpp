#include "targets/cpu/runtime.hpp"

#include <chrono>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "policy/syntax/names.hpp"
#include "support/error.hpp"
#include "support/library.hpp"
#include "targets/cpu/fiber_blocks.hpp"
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

// Device code packs printf's arguments into a buffer, each at its natural alignment.
class Printer {
 public:
  explicit Printer(const char* arguments) : arguments_(arguments) {}

  int print(std::string_view format) {
    while (!format.empty()) {
      const size_t start = format.find('%');
      const size_t end = start == npos ? npos : format.find_first_not_of("-+ #0123456789.*hlzjt", start + 1);
      text_ += format.substr(0, end == npos ? npos : start);
      if (end == npos) break;
      convert(format.substr(start, end + 1 - start));
      format.remove_prefix(end + 1);
    }
    std::fwrite(text_.data(), 1, text_.size(), stdout);
    std::fflush(stdout);
    return count_;
  }

 private:
  static constexpr size_t npos = std::string_view::npos;

  template <class Value>
  Value next() {
    Value value{};
    offset_ = (offset_ + sizeof value - 1) / sizeof value * sizeof value;
    if (arguments_ != nullptr) std::memcpy(&value, arguments_ + offset_, sizeof value);
    offset_ += sizeof value;
    ++count_;
    return value;
  }

  template <class Value>
  void put(const std::string& conversion) {
    const auto value = next<Value>();
    const int size = std::snprintf(nullptr, 0, conversion.c_str(), value);
    if (size <= 0) return;
    std::string piece(size, '\0');
    std::snprintf(piece.data(), piece.size() + 1, conversion.c_str(), value);
    text_ += piece;
  }

  void convert(std::string_view written) {
    std::string conversion;
    for (const char c : written) conversion += c == '*' ? std::to_string(next<int>()) : std::string(1, c);
    // A negative precision counts as none.
    if (const size_t at = conversion.find(".-"); at != npos)
      conversion.erase(at, conversion.find_first_not_of("0123456789", at + 2) - at);
    const auto is_one_of = [&](std::string_view kinds) { return kinds.find(written.back()) != npos; };
    if (is_one_of("diouxX") && written.find_first_of("lzjt") != npos) {
      put<long long>(conversion);
    } else if (is_one_of("diouxXc")) {
      put<int>(conversion);
    } else if (is_one_of("aAeEfFgG")) {
      put<double>(conversion);
    } else if (is_one_of("sp")) {
      put<const char*>(conversion);
    } else {
      text_ += written.back() == '%' ? "%" : written;
    }
  }

  const char* arguments_;
  size_t offset_ = 0;
  int count_ = 0;
  std::string text_;
};

// vprintf for kernels. As CUDA's, it returns the number of arguments, -1 for no format, or -2 for a failure.
int print(const char* format, const char* arguments) noexcept {
  try {
    return format == nullptr ? -1 : Printer(arguments).print(format);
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
  if (symbol == "__cp_clock") return reinterpret_cast<void*>(&now);
  if (symbol == "__cxa_pure_virtual") return reinterpret_cast<void*>(&pure_virtual);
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
