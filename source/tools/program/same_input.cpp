#include "tools/program/same_input.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "support/error.hpp"
#include "support/files.hpp"

namespace cp::tools {

SameInput::SameInput() : start_(lseek(STDIN_FILENO, 0, SEEK_CUR)) {}

void SameInput::with(const std::function<void(int)>& run) {
  if (start_ >= 0) lseek(STDIN_FILENO, start_, SEEK_SET);
  if (start_ >= 0 || isatty(STDIN_FILENO)) return run(STDIN_FILENO);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    fail(CP_RESULT_ERROR_SYSTEM, "cannot make a pipe for the program: ", system_message(errno));
  fcntl(ends[1], F_SETFL, O_NONBLOCK);
  const std::jthread feeder([&](const std::stop_token& stop) { feed(ends[1], stop); });
  const FileDescriptor input(ends[0]);
  run(input.get());
}

void SameInput::feed(int descriptor, const std::stop_token& stop) {
  const FileDescriptor pipe(descriptor);
  sigset_t broken;
  sigemptyset(&broken);
  sigaddset(&broken, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken, nullptr);
  // The pipe breaks when the run ends, unless a process that the program left behind still holds it.
  constexpr int milliseconds_between_looks = 100;
  std::array<char, 1 << 16> buffer{};
  for (size_t given = 0; !stop.stop_requested();) {
    const bool writing = given < seen_.size();
    std::array<pollfd, 2> awaited{{{pipe.get(), static_cast<short>(writing ? POLLOUT : 0), 0},
                                   {writing ? -1 : STDIN_FILENO, POLLIN, 0}}};
    if (poll(awaited.data(), awaited.size(), milliseconds_between_looks) <= 0) continue;
    if (awaited[0].revents & POLLERR) return;
    const ssize_t count = writing ? write(pipe.get(), seen_.data() + given, seen_.size() - given)
                                  : read(STDIN_FILENO, buffer.data(), buffer.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) continue;
    if (count <= 0) return;
    if (writing) given += count;
    if (!writing) seen_.append(buffer.data(), count);
  }
}

}  // namespace cp::tools
