// The streams and events of a stand-in driver.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <future>
#include <thread>

#include "stand_in/rules.hpp"

namespace stand_in {

struct Graph;

// Runs its commands on a thread of its own, so that nothing but events orders two streams.
class Stream {
 public:
  explicit Stream(int device);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  // What a graph can hold: it enqueues a command on the stream that it is given.
  using Node = std::function<void(Stream&)>;
  // Adds the node to the capture if there is one, and otherwise runs it.
  void submit(Node node);
  // A command that throws a Refusal or a cp::Error is a fault of the device.
  void enqueue(std::function<void()> command);
  // These two fail if the device has faulted.
  void wait();
  void require_idle();
  // Breaks the rule `text`, and spoils the capture, if the stream is being captured.
  void require_no_capture(const char* text) const;

  const int device;
  std::atomic<Graph*> capture = nullptr;

 private:
  void work();

  std::deque<std::function<void()>> commands_;
  std::condition_variable wake_;
  uint64_t enqueued_ = 0;
  uint64_t done_ = 0;
  bool ending_ = false;
  std::thread worker_;
};

Stream& default_stream(int device);
std::unique_ptr<Stream> make_stream(int device, bool non_blocking);
void destroy_stream(void* handle);
// Waits for the commands that the device's streams have been given so far.
void wait_for_device(int device);

// The error that the device's first failed command left, or 0.
int fault_of(int device);
void set_fault(int device, int result);

Stream::Node host_node(void (*function)(void*), void* data);
// Calls the application back. Such a function may not call the driver, which require_no_callback() checks.
void call_back(void (*function)(void*), void* data);
void require_no_callback();

// A point in a stream. Each record replaces the one before.
struct Event {
  using Clock = std::chrono::steady_clock;

  void record(Stream& on);
  // Makes the stream wait for the latest record, whatever is recorded afterwards.
  void hold_back(Stream& waiting) const;
  void require_done() const;
  void wait() const;
  float milliseconds_since(const Event& start) const;

  int device;
  bool timed;
  std::shared_future<Clock::time_point> last;  // When the latest record was reached.
  void* stream = nullptr;                      // That record's stream, which HIP looks at again.
  bool captured = false;                       // That record went into a capture, which CUDA allows.
};

}  // namespace stand_in
