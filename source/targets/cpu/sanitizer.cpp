#include "targets/cpu/sanitizer.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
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

// Says which of the kernel's threads it was, and then lets the sanitizer report. `caller` is in the kernel.
[[noreturn]] void report(void* caller, void* frame, const void* address, size_t size, bool writes) {
  reporting.lock();
  std::fprintf(stderr, "libcp: a bad access in %s\n", running_thread().c_str());
  Sanitizer::get()->report(caller, frame, frame, address, writes, size, 0);
  std::abort();
}

// These stand in for the sanitizer's own functions. `Bytes` is 0 in the form that is given the size.
template <bool Writes, size_t Bytes>
[[noreturn]] void report_access(void* address, size_t size) {
  report(__builtin_return_address(0), __builtin_frame_address(0), address, Bytes == 0 ? size : Bytes, Writes);
}

void* checked_copy(void* to, const void* from, size_t size) {
  for (const auto& [start, writes] : {std::pair{from, false}, std::pair<const void*, bool>{to, true}}) {
    if (const void* bad = Sanitizer::get()->first_poisoned(start, size))
      report(__builtin_return_address(0), __builtin_frame_address(0), bad, size, writes);
  }
  return std::memmove(to, from, size);
}

void* checked_fill(void* to, int byte, size_t size) {
  if (const void* bad = Sanitizer::get()->first_poisoned(to, size))
    report(__builtin_return_address(0), __builtin_frame_address(0), bad, size, true);
  return std::memset(to, byte, size);
}

template <size_t... Bytes>
std::map<std::string, void*> stand_ins() {
  const auto ending = [](size_t bytes) { return bytes == 0 ? "_n" : cat(bytes); };
  return {{"__asan_memcpy", reinterpret_cast<void*>(&checked_copy)},
          {"__asan_memmove", reinterpret_cast<void*>(&checked_copy)},
          {"__asan_memset", reinterpret_cast<void*>(&checked_fill)},
          {"__asan_report_load" + ending(Bytes), reinterpret_cast<void*>(&report_access<false, Bytes>)}...,
          {"__asan_report_store" + ending(Bytes), reinterpret_cast<void*>(&report_access<true, Bytes>)}...};
}

}  // namespace

const Sanitizer* Sanitizer::get() {
  static Sanitizer sanitizer;
  static const bool found = find(sanitizer.start_switch, "__sanitizer_start_switch_fiber") &&
                            find(sanitizer.finish_switch, "__sanitizer_finish_switch_fiber") &&
                            find(sanitizer.unpoison, "__asan_unpoison_memory_region") &&
                            find(sanitizer.first_poisoned, "__asan_region_is_poisoned") &&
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
  const auto own = stand_ins<0, 1, 2, 4, 8, 16>();
  if (const auto found = own.find(symbol); found != own.end()) return found->second;
  void* function = dlsym(RTLD_DEFAULT, symbol.c_str());
  if (function == nullptr)
    fail(CP_RESULT_ERROR_UNSUPPORTED, "this process's AddressSanitizer has no ", symbol,
         ", which the kernels need");
  return function;
}

}  // namespace cp::cpu
