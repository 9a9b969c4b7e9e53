#include "tools/program/same_input.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <thread>
#include <utility>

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
  const FileDescriptor input(ends[0]);
  fcntl(ends[1], F_SETFL, O_NONBLOCK);
  fcntl(ends[1], F_SETPIPE_SZ, 1);  // One page, so poll finds room only once the program has read all.
  const std::jthread feeder([&](const std::stop_token& stop) { feed(ends[1], stop); });
  run(input.get());
}

void SameInput::take(size_t count) {
  const size_t before = seen_.size();
  seen_.resize(before + count);
  seen_.resize(before + std::max<ssize_t>(read(STDIN_FILENO, seen_.data() + before, count), 0));
}

// New input is copied to the program's pipe, and taken from ours only once the program has read it. So what
// no run reads is left for whoever reads next, such as a shell's loop.
void SameInput::feed(int descriptor, const std::stop_token& stop) {
  const FileDescriptor pipe(descriptor);
  const FileDescriptor ended(eventfd(0, EFD_CLOEXEC));
  const std::stop_callback on_stop(stop, [&] { eventfd_write(ended.get(), 1); });
  const auto await = [&](int file, short event) {
    std::array<pollfd, 2> awaited{{{ended.get(), POLLIN, 0}, {file, event, 0}}};
    while (poll(awaited.data(), awaited.size(), -1) < 0) {
    }
    return !awaited[0].revents;
  };
  size_t given = 0;
  ssize_t copied = 0;
  while (await(pipe.get(), POLLOUT)) {
    if (copied > 0) take(copied);
    given += std::exchange(copied, 0);
    if (given < seen_.size()) {
      given += std::max<ssize_t>(write(pipe.get(), seen_.data() + given, seen_.size() - given), 0);
    } else if (await(STDIN_FILENO, POLLIN)) {
      copied = tee(STDIN_FILENO, pipe.get(), PIPE_BUF, SPLICE_F_NONBLOCK);
      const bool is_pipe = copied >= 0 || errno == EAGAIN;
      if (!is_pipe) take(PIPE_BUF);
      if (is_pipe ? copied == 0 : given == seen_.size()) return;
      copied = std::max<ssize_t>(copied, 0);
    }
  }
  int unread = 0;
  ioctl(pipe.get(), FIONREAD, &unread);
  if (copied > unread) take(copied - unread);
}

}  // namespace cp::tools
