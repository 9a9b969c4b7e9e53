// Memory, launches and other props of the tests.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>

#include "harness/rig.hpp"

namespace conformance {

using Words = std::vector<uint32_t>;

// Values that differ from place to place and from seed to seed.
Words random_words(size_t count, uint32_t seed = 1);
std::string random_bytes(size_t count, uint32_t seed = 1);
Words plus(Words words, uint32_t addend);

// Checks for equality, and shows the first difference rather than all the data.
void same(std::string_view actual, std::string_view expected, Where where = Where::current());
void same(const Words& actual, const Words& expected, Where where = Where::current());

// An allocation in the shared context. Its transfers go through the queue of its device, and wait.
class Buffer {
 public:
  explicit Buffer(size_t size, size_t device_index = 0, cp_memory_kind_t kind = CP_MEMORY_KIND_DEVICE);
  explicit Buffer(const Words& words, size_t device_index = 0);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  char* at(size_t offset = 0) const { return static_cast<char*>(pointer_) + offset; }
  size_t size() const { return size_; }
  void write(std::string_view bytes) const;
  std::string bytes(size_t offset, size_t count) const;
  std::string bytes() const { return bytes(0, size_); }
  Words words() const;

 private:
  void* pointer_ = nullptr;
  size_t size_;
  size_t device_index_;
};

// A launch without its arguments.
cp_launch_desc_t shape(uint32_t blocks, uint32_t threads, uint32_t shared_bytes = 0);
cp_launch_desc_t covering(uint64_t threads);

template <class... Arguments>
cp_result_t launch(cp_queue_handle_t on, cp_kernel_handle_t kernel, cp_launch_desc_t desc,
                   const Arguments&... arguments) {
  const void* const pointers[] = {&arguments..., nullptr};
  const size_t sizes[] = {sizeof arguments..., 0};  // NOLINT(bugprone-sizeof-expression): pointers too.
  desc.argument_count = sizeof...(arguments);
  desc.arguments = pointers;
  desc.argument_sizes = sizes;
  return cpEnqueueLaunch(on, kernel, &desc);
}

// Checks a kernel that does what `add` of basic_kernels.cu does.
void check_adds(cp_kernel_handle_t kernel, size_t device_index = 0, Where where = Where::current());

// What one thread of a kernel writes to its only parameter, a pointer to a 32-bit word.
uint32_t result_of(cp_kernel_handle_t kernel, size_t device_index = 0);

// How often a kernel may poll before it gives up: a few seconds' worth.
uint64_t patience();

// The most blocks of one thread that a cooperative launch of the kernel can have.
uint32_t cooperative_blocks(cp_kernel_handle_t kernel);

// Holds a queue back until it is opened, or for some seconds at most. On an adapter without HOST_FUNCTIONS it
// holds nothing. Meanwhile a test must not allocate, free, load code or copy pageable memory, since drivers
// may wait for every queue to do so.
class Gate {
 public:
  explicit Gate(cp_queue_handle_t held);
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate();
  void open();
  // Stays shut for a moment, in which work that wrongly does not wait for the gate shows itself. A correct
  // adapter passes however long or short that is. Returns whether the gate holds anything.
  bool linger() const;

 private:
  cp_queue_handle_t held_;
  const bool holds_ = has(CP_FEATURE_HOST_FUNCTIONS);
  std::mutex mutex_;
  std::condition_variable opened_;
  bool open_ = false;
};

// Makes the call on another thread, and checks that it succeeds, but not before the gate opens. Opens the
// gate.
void check_waits(Gate& gate, const std::function<cp_result_t()>& call);

// A private folder, removed with its contents.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();
  const std::string& path() const { return path_; }
  std::string write(const std::string& name, const std::string& contents) const;  // Returns the file's path.

 private:
  std::string path_;
};

// Sets an environment variable for a while.
class Setting {
 public:
  Setting(const char* name, const std::string& value);
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting();

 private:
  const char* name_;
  std::optional<std::string> earlier_;
};

}  // namespace conformance
