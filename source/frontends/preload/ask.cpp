#include "frontends/preload/ask.hpp"

#include <sys/syscall.h>

#include <cstdio>
#include <cstdlib>

namespace cp::preload {
namespace {

constexpr int refused_status = 3;

// Read when the library is loaded, since a program may clear its environment.
[[gnu::constructor]] void note_address();

const Address& address() {
  static const Address found([] {
    const char* name = secure_getenv(socket_variable);
    return name ? name : "";
  }());
  return found;
}

void note_address() { address(); }

}  // namespace

int connect_to_cpctl() {
  const int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  while (connect(descriptor, address().get(), address().size) != 0) {
    if (errno != EINTR) end_without_cpctl();
  }
  return descriptor;
}

void end_process(int status) {
  // Exit handlers, and our own _exit, would call the driver from the middle of a call of it.
  std::fflush(stdout);
  for (;;) syscall(SYS_exit_group, status);
}

void end_without_cpctl() {
  std::fprintf(stderr,
               "cpctl: %s cannot have its policies: the cpctl that started it has ended, is on another "
               "machine or is another user's\n",
               program_invocation_short_name);
  end_process(refused_status);
}

void stop(const std::string& reason) {
  ask(FailureRequest{reason});
  end_process(refused_status);
}

}  // namespace cp::preload
