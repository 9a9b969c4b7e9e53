// cpctl's end of the connection to the preload library in a program and its children.
#pragma once

#include <thread>

#include "frontends/preload/protocol/messages.hpp"
#include "support/files.hpp"

namespace cp::tools {

// What a command answers. One that throws stops the process that asked, with the exception's message.
class Service {
 public:
  virtual ~Service() = default;
  virtual preload::LoadRequest::Reply load(const preload::LoadRequest& request) = 0;
  virtual preload::KernelRequest::Reply kernel(const preload::KernelRequest& request) = 0;
  // Does a short piece of work that makes a later answer quicker. Returns whether there is more.
  virtual bool work_ahead() { return false; }
  // These two are for applying policies.
  virtual std::string plain(const preload::PlainRequest&) { return {}; }
  virtual void note(const preload::SizeRequest&) {}
  // These are for tuning.
  virtual preload::Timed graph(const preload::GraphRequest&) { return {}; }
  virtual preload::Turns turns(const preload::TurnsRequest&) { return {}; }
  virtual void take(const preload::TimingsRequest&) {}
};

// Answers one question at a time, on a thread of its own. Until the first, the service works ahead.
class Server {
 public:
  explicit Server(Service& service);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() { finish(); }

  const std::string& name() const { return name_; }
  // Ends the thread. Returns the status with which the first process was stopped, or 0.
  int finish();

 private:
  void serve();
  void answer(int socket);

  Service& service_;
  std::string name_;
  FileDescriptor listener_;
  FileDescriptor ending_;
  int stopped_ = 0;
  std::thread thread_;
};

}  // namespace cp::tools
