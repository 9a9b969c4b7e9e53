// The program's end of the connection to cpctl.
#pragma once

#include "frontends/preload/protocol/channel.hpp"
#include "frontends/preload/protocol/messages.hpp"

namespace cp::preload {

int connect_to_cpctl();

// Each ends the process, with what it has printed so far flushed.
[[noreturn]] void end_process(int status);
[[noreturn]] void end_without_cpctl();
[[noreturn]] void stop(const std::string& reason);

// Does not return if cpctl refuses, which then says why.
template <class Request>
typename Request::Reply ask(Request request) {
  Channel channel(connect_to_cpctl());
  channel.write(Request::subject);
  channel.write(std::move(request));
  if (const auto status = channel.read<int32_t>()) end_process(status);
  auto reply = channel.read<typename Request::Reply>();
  if (!channel.good()) end_without_cpctl();
  return reply;
}

}  // namespace cp::preload
