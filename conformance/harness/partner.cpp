#include "harness/partner.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

namespace conformance {
namespace {

void send_message(int socket, const std::string& message) {
  const uint64_t size = message.size();
  const std::string all = std::string(reinterpret_cast<const char*>(&size), sizeof size) + message;
  if (send(socket, all.data(), all.size(), MSG_NOSIGNAL) != static_cast<ssize_t>(all.size()))
    throw std::runtime_error("the other process has ended");
}

// Nothing once the other side has closed.
std::optional<std::string> receive_message(int socket) {
  uint64_t size = 0;
  if (recv(socket, &size, sizeof size, MSG_WAITALL) != sizeof size) return std::nullopt;
  std::string message(size, '?');
  if (size && recv(socket, message.data(), size, MSG_WAITALL) != static_cast<ssize_t>(size))
    return std::nullopt;
  return message;
}

std::string require_message(int socket) {
  std::optional<std::string> message = receive_message(socket);
  if (!message) throw std::runtime_error("the other process has ended");
  return std::move(*message);
}

}  // namespace

Partner::Partner(const std::string& contents, size_t device_index) {
  int ends[2] = {};
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
  socket_ = ends[0];
  std::string program = std::filesystem::read_symlink("/proc/self/exe");
  std::string option = partner_option;
  char* const arguments[] = {program.data(), option.data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  const int error = posix_spawn(&process_, program.c_str(), &actions, nullptr, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  REQUIRE(error == 0);
  send_message(socket_, std::to_string(device_index));
  send_message(socket_, contents);
  ticket_ = require_message(socket_);
}

Partner::~Partner() { end(); }

std::string Partner::bytes() const {
  send_message(socket_, "");
  return require_message(socket_);
}

bool Partner::end() {
  if (socket_ < 0) return false;
  close(std::exchange(socket_, -1));
  int status = -1;
  waitpid(process_, &status, 0);
  return status == 0;
}

void serve_as_partner() {
  find_devices();
  cp_device_handle_t own = device(std::stoul(require_message(STDIN_FILENO)));
  std::string contents = require_message(STDIN_FILENO);
  Context owner;
  Queue carrier;
  must(cpContextCreate(1, &own, owner.out()));
  must(cpQueueCreate(owner, nullptr, carrier.out()));
  const cp_memory_desc_t desc{.flags = CP_MEMORY_EXPORTABLE};
  void* memory = nullptr;
  must(cpMemAlloc(owner, contents.size(), &desc, &memory));
  const auto copy = [&](void* to, const void* from) {
    must(cpEnqueueCopy(carrier, to, from, contents.size()));
    must(cpQueueWait(carrier));
  };
  copy(memory, contents.data());
  const void* ticket = nullptr;
  size_t size = 0;
  must(cpMemExport(owner, memory, &ticket, &size));
  send_message(STDIN_FILENO, {static_cast<const char*>(ticket), size});
  while (receive_message(STDIN_FILENO)) {
    copy(contents.data(), memory);
    send_message(STDIN_FILENO, contents);
  }
  must(cpMemFree(owner, memory));
}

}  // namespace conformance
