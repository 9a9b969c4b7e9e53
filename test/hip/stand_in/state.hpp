// A stand-in for libamdhip64, with two devices that run kernels on the CPU. A call that breaks one of HIP's
// documented rules fails, and prints a line that fails the test even if the error is ignored.
//
//   STAND_IN_NO_PEERS=1   the devices cannot reach each other's memory
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "driver_calls.hpp"
#include "hip/api.hpp"

namespace cp::hip {

#define CP_DECLARE(member, symbol, ...) extern "C" [[gnu::visibility("default")]] Result symbol(__VA_ARGS__);
CP_HIP_FUNCTIONS(CP_DECLARE)
// What only an application calls.
CP_DECLARE(, hipDeviceSynchronize, )
CP_DECLARE(, hipDeviceDisablePeerAccess, int peer)
CP_DECLARE(, hipStreamBeginCapture, Stream*, int mode)
CP_DECLARE(, hipStreamEndCapture, Stream*, Graph**)

inline constexpr int device_count = 2;
inline constexpr int unit_count = 2;
inline constexpr unsigned most_threads = 1024;
inline constexpr unsigned most_shared_bytes = 65536;
inline constexpr size_t memory_bytes = size_t{1} << 30;

// From HIP_STAND_IN_TARGETS, such as "gfx942,gfx1200".
std::string target_of(int device);
int current_device();

struct Refusal {
  Result result;
};

// For what a correct caller may meet.
void expect(bool condition, Result otherwise);
// For what it never does.
void rule(bool kept, Result otherwise, const char* text);
void require_device(int device);

// Runs the body of a call.
Result call(const std::function<void()>& body);

// The objects of one type that were made and not yet destroyed.
template <class Object>
class Live {
 public:
  static Object* add(std::unique_ptr<Object> object) {
    const std::scoped_lock lock(mutex);
    return *objects().insert(object.release()).first;
  }
  static Object& get(Object* handle) {
    const std::scoped_lock lock(mutex);
    rule(objects().contains(handle), invalid_handle, "a handle was destroyed, or never made");
    return *handle;
  }
  static size_t count() {
    const std::scoped_lock lock(mutex);
    return objects().size();
  }
  static std::unique_ptr<Object> take(Object* handle) {
    get(handle);
    const std::scoped_lock lock(mutex);
    objects().erase(handle);
    return std::unique_ptr<Object>(handle);
  }

 private:
  static std::set<Object*>& objects() {
    static auto& all = *new std::set<Object*>;  // Never destroyed: a static destructor may call.
    return all;
  }
  static inline std::mutex mutex;
};

// Runs its commands on a thread of its own, so that nothing but events orders two streams.
struct Stream {
  explicit Stream(int device);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  // What a graph can hold: it enqueues a command on the stream that it is given.
  using Node = std::function<void(Stream&)>;
  // Captures the node, or else runs it.
  void submit(Node node);
  void enqueue(std::function<void()> command);
  // Fails if a kernel has.
  void wait();
  bool idle();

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

// Null is the current device's default stream.
Stream& stream_of(Stream* handle);
Stream& stream_of_current_device(Stream* handle);
void wait_for_device(int device);
// For a call that HIP allows during a capture only if the thread's mode is relaxed.
void require_relaxed();

// What a stream runs, and a graph holds.
Stream::Node kernel_node(const KernelNode& launch, bool cooperative);
Stream::Node fill_node(const FillNode& fill);
Stream::Node copy_node(const CopyNode& copy);

struct Range {
  enum class Kind { device, variable, imported, pinned, registered, managed };
  char* start;
  size_t size;
  Kind kind;
  int device;
  int file = -1;  // What fine-grained memory is a mapping of, so that it can be exported.
  bool uncached = false;

  bool on_device() const { return kind == Kind::device || kind == Kind::variable || kind == Kind::imported; }
};

void add_range(const Range& range);
Range take_range(void* start, std::initializer_list<Range::Kind> kinds);
std::optional<Range> range_at(const void* pointer);
// For a kernel, and for the fills and 2D copies that HIP does with one.
void require_reach(int device, const void* pointer);

extern "C" [[gnu::visibility("default")]] bool stand_in_is_uncached(const void* pointer);
extern "C" [[gnu::visibility("default")]] size_t stand_in_captures_begun();
extern "C" [[gnu::visibility("default")]] size_t stand_in_loaded_modules();

}  // namespace cp::hip
