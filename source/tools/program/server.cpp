#include "tools/program/server.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <random>

#include "frontends/preload/protocol/channel.hpp"
#include "support/error.hpp"
#include "tools/status.hpp"

namespace cp::tools {

using namespace preload;

Server::Server(Service& service)
    : service_(service),
      name_(cat("libcp-", getpid(), '-', hex(std::random_device()()))),
      listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)),
      ending_(eventfd(0, EFD_CLOEXEC)) {
  const Address address(name_);
  if (ending_.get() < 0 || bind(listener_.get(), address.get(), address.size) != 0 ||
      listen(listener_.get(), SOMAXCONN) != 0)
    fail(CP_RESULT_ERROR_SYSTEM, "cannot open a socket for the program: ", system_message(errno));
  thread_ = std::thread(&Server::serve, this);
}

int Server::finish() {
  if (!thread_.joinable()) return stopped_;
  eventfd_write(ending_.get(), 1);
  thread_.join();
  listener_.close();
  return stopped_;
}

void Server::serve() {
  for (bool ahead = true;;) {
    std::array<pollfd, 2> awaited{{{ending_.get(), POLLIN, 0}, {listener_.get(), POLLIN, 0}}};
    const int ready = poll(awaited.data(), awaited.size(), ahead ? 0 : -1);
    if (ready >= 0) ahead = ready == 0 && service_.work_ahead();
    if (ready <= 0) continue;
    if (awaited[0].revents) return;
    if (const int socket = accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC); socket >= 0)
      answer(socket);
  }
}

void Server::answer(int socket) {
  Channel channel(socket);
  const auto reply = [&]<class Request>(const Request& request, auto to) {
    if (!channel.good()) return;
    typename Request::Reply made = to(request);
    channel.write(int32_t{0});
    channel.write(std::move(made));
  };
  try {
    switch (channel.read<Subject>()) {
      case Subject::load:
        return reply(channel.read<LoadRequest>(), [&](const auto& asked) { return service_.load(asked); });
      case Subject::plain:
        return reply(channel.read<PlainRequest>(), [&](const auto& asked) { return service_.plain(asked); });
      case Subject::kernel:
        return reply(channel.read<KernelRequest>(),
                     [&](const auto& asked) { return service_.kernel(asked); });
      case Subject::size:
        return reply(channel.read<SizeRequest>(), [&](const auto& given) {
          service_.note(given);
          return Nothing();
        });
      case Subject::graph:
        return reply(channel.read<GraphRequest>(), [&](const auto& asked) { return service_.graph(asked); });
      case Subject::turns:
        return reply(channel.read<TurnsRequest>(), [&](const auto& asked) { return service_.turns(asked); });
      case Subject::timings:
        return reply(channel.read<TimingsRequest>(), [&](const auto& given) {
          service_.take(given);
          return Nothing();
        });
      case Subject::failure:
        throw Failure(exit_refused, channel.read<FailureRequest>().message);
    }
  } catch (const std::exception&) {
    const int32_t status = complain();
    if (!stopped_) stopped_ = status;
    channel.write(status);
  }
}

}  // namespace cp::tools
