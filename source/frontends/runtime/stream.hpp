// Streams are libcp's queues, with the legacy default stream's ordering laid over them.
//
// The legacy stream waits for the blocking streams of its device, and they wait for it. libcp's queues know
// nothing of that, so an event is put between them wherever work moves from one side to the other. A stream
// that needs no such event is *open*, and work goes straight to its queue.
#pragma once

#include <mutex>

#include "frontends/runtime/operation.hpp"

namespace cp::runtime_api {

struct Capture;
struct Node;

// It is never freed, only reused, so that a destroyed handle is an error and not a crash.
struct Stream {
  enum class State { unused, live, destroyed };  // A destroyed one may still have work running.

  bool blocks() const { return !(flags & cudaStreamNonBlocking); }

  std::atomic<bool> open = false;
  std::atomic<State> state = State::unused;
  std::atomic<bool> capturing = false;
  std::shared_ptr<void> native;  // The driver's stream, if the streams are shared.
  Queue queue;
  cudaStream_t handle = nullptr;
  Device* device = nullptr;
  bool is_legacy = false;
  unsigned flags = 0;
  int priority = 0;
  uint64_t id = 0;
  cudaAccessPolicyWindow window{};

  // These are under order_mutex().
  bool is_of_thread = false;  // It is the default stream of a thread.
  bool ahead = false;         // It may have work that the legacy stream has not waited for.
  uint64_t legacy_turns =
      0;  // How often the legacy stream was opened; in another, when it last waited for that.
  std::shared_ptr<Capture> capture;
  std::vector<Node*> last_nodes;  // What the next captured node comes after.
};

// The lock over the order between streams: their lists, their captures, and the state of events.
std::mutex& order_mutex();

// A default stream, or any while the streams are shared.
Stream& look_up_stream(cudaStream_t handle);

inline Stream& stream_of(cudaStream_t handle) {
  if (!handle && this_thread.default_stream) return *this_thread.default_stream;
  if (reinterpret_cast<uintptr_t>(handle) <= reinterpret_cast<uintptr_t>(cudaStreamPerThread) ||
      shares_streams.load(std::memory_order_relaxed))
    return look_up_stream(handle);
  Stream& stream = *reinterpret_cast<Stream*>(handle);
  require(stream.state.load(std::memory_order_relaxed) == Stream::State::live,
          cudaErrorInvalidResourceHandle);
  return stream;
}

// Makes the stream wait for what it must, and opens it. It fails for one that is being captured.
void open(Stream& stream);

// Runs `work`, which enqueues on the stream's queue.
template <class Work>
[[gnu::always_inline]] inline void in_order(Stream& stream, Work work) {
  if (!stream.open.load(std::memory_order_acquire)) [[unlikely]]
    open(stream);
  work(stream.queue.get());
  // Another thread may have closed it meanwhile, with an event that came too early to cover this work.
  if (!stream.open.load(std::memory_order_acquire)) [[unlikely]]
    open(stream);
}

// Enqueues the operation, or adds it to the stream's capture.
void submit(Stream& stream, Operation operation);

Stream& create_stream(Device& device, unsigned flags, int priority);
void destroy_stream(Stream& stream);
// Destroys all but the default streams.
void reset_streams(Device& device);

void synchronize(Stream& stream);
// Waits for all of the device's streams. What they have captured is not work, so captures go on.
void wait_for(Device& device);
// The same for all devices, at exit or before a library goes. It only tells of failures.
void finish_all_work() noexcept;

// Makes all of the device's later work fail with this error, and then fails with it.
[[noreturn]] void fail_lastingly(Device& device, cudaError_t code);

// The rest need order_mutex().
std::vector<Stream*>& streams_of(const Device& device);
// Null if it was never used.
Stream* legacy_stream_of(const Device& device);

}  // namespace cp::runtime_api
