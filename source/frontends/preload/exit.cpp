// Python's forked workers, among others, end by _exit. While cpctl tunes, their times must reach it first.
#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

#include "frontends/preload/stopwatch.hpp"

namespace cp::preload {
namespace {

// Found when the library is loaded, since dlsym is not safe wherever _exit is.
void* const next_exit = real_dlsym()(RTLD_NEXT, "_exit");

[[noreturn]] void finish_and_exit(int status) {
  finish_timing_for_exit();
  if (next_exit) reinterpret_cast<void (*)(int)>(next_exit)(status);
  for (;;) syscall(SYS_exit_group, status);
}

}  // namespace
}  // namespace cp::preload

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] void _exit(int status) { cp::preload::finish_and_exit(status); }
extern "C" [[gnu::visibility("default")]] void _Exit(int status) noexcept {
  cp::preload::finish_and_exit(status);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
