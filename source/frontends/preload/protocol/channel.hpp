// One question and its answer, over a connection of their own. So no descriptor stays open in the program,
// and its threads and children need no care. A question is a Subject and a request. An answer is an exit
// status and, if that is 0, the reply; with any other, the process must end.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace cp::preload {

// An abstract socket's address. It is no file, so nothing has to remove it.
struct Address {
  explicit Address(std::string_view name)
      : size(offsetof(sockaddr_un, sun_path) + 1 + name.copy(path.sun_path + 1, sizeof path.sun_path - 1)) {}
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&path); }

  sockaddr_un path{.sun_family = AF_UNIX};
  socklen_t size;
};

// Owns a connected socket. After a failure it moves nothing more, and good() is false.
class Channel {
 public:
  // Anyone can reach an abstract socket, and code travels over this one. So both ends must be one user's.
  explicit Channel(int socket) : socket_(socket) {
    ucred peer{};
    socklen_t size = sizeof peer;
    good_ = getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
  }
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() { close(socket_); }

  bool good() const { return good_; }

  template <class Value>
  void write(Value value) {
    move<true>(value);
  }
  template <class Value>
  Value read() {
    Value value{};
    move<false>(value);
    return value;
  }

 private:
  template <bool writing, class Value>
  void move(Value& value) {
    if constexpr (requires { value.fields(); }) {
      std::apply([&](auto&... fields) { (move<writing>(fields), ...); }, value.fields());
    } else if constexpr (std::is_trivially_copyable_v<Value>) {
      move_bytes(writing, &value, sizeof value);
    } else {
      size_t count = value.size();
      move<writing>(count);
      value.resize(good_ ? count : 0);
      if constexpr (std::is_trivially_copyable_v<typename Value::value_type>) {
        move_bytes(writing, value.data(), value.size() * sizeof value[0]);
      } else {
        for (auto& item : value) move<writing>(item);
      }
    }
  }

  void move_bytes(bool writing, void* start, size_t size) {
    for (size_t done = 0; good_ && done < size;) {
      char* const at = static_cast<char*>(start) + done;
      const ssize_t count =
          writing ? send(socket_, at, size - done, MSG_NOSIGNAL) : recv(socket_, at, size - done, 0);
      good_ = count > 0 || (count < 0 && errno == EINTR);
      done += std::max<ssize_t>(count, 0);
    }
  }

  int socket_;
  bool good_;
};

}  // namespace cp::preload
