#include "targets/cpu/sanitizer.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>

#include "support/error.hpp"
#include "targets/cpu/code.hpp"
#include "targets/cpu/runtime.hpp"

namespace cp::cpu {
namespace {

template <class Function>
bool find(Function*& function, const char* symbol) {
  function = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, symbol));
  return function != nullptr;
}

std::mutex reporting;  // Never unlocked: the first report ends the process, and is the only one.

// Stands in for __asan_report_load4 and the like, to say first which of the kernel's threads it was. `Bytes`
// is 0 in the form that is given the size.
template <bool Writes, size_t Bytes>
[[noreturn]] void report(void* address, size_t size) {
  reporting.lock();
  std::fprintf(stderr, "libcp: a bad access in %s\n", running_thread().c_str());
  void* frame = __builtin_frame_address(0);
  Sanitizer::get()->report(__builtin_return_address(0), frame, frame, address, Writes,
                           Bytes == 0 ? size : Bytes, 0);
  std::abort();
}

template <size_t... Bytes>
std::map<std::string, void*> reporters() {
  const auto ending = [](size_t bytes) { return bytes == 0 ? "_n" : cat(bytes); };
  return {{"__asan_report_load" + ending(Bytes), reinterpret_cast<void*>(&report<false, Bytes>)}...,
          {"__asan_report_store" + ending(Bytes), reinterpret_cast<void*>(&report<true, Bytes>)}...};
}

}  // namespace

const Sanitizer* Sanitizer::get() {
  static Sanitizer sanitizer;
  static const bool found = find(sanitizer.start_switch, "__sanitizer_start_switch_fiber") &&
                            find(sanitizer.finish_switch, "__sanitizer_finish_switch_fiber") &&
                            find(sanitizer.unpoison, "__asan_unpoison_memory_region") &&
                            find(sanitizer.report, "__asan_report_error");
  return found ? &sanitizer : nullptr;
}

bool has_sanitizer() { return Sanitizer::get() != nullptr; }

bool is_sanitizer_symbol(const std::string& symbol) { return symbol.starts_with("__asan_"); }

void* sanitizer_function(const std::string& symbol) {
  if (!has_sanitizer()) {
    fail(
        CP_RESULT_ERROR_UNSUPPORTED,
        "the kernels were built with -fsanitize=address, and this process has no AddressSanitizer: link the ",
        "program with -fsanitize=address too, or name the sanitizer's library in LD_PRELOAD");
  }
  const auto own = reporters<0, 1, 2, 4, 8, 16>();
  if (const auto found = own.find(symbol); found != own.end()) return found->second;
  void* function = dlsym(RTLD_DEFAULT, symbol.c_str());
  if (function == nullptr)
    fail(CP_RESULT_ERROR_UNSUPPORTED, "this process's AddressSanitizer has no ", symbol,
         ", which the kernels need");
  return function;
}

}  // namespace cp::cpu
