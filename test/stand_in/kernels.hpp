// How a stand-in driver puts a kernel in a stream. What runs the kernel's blocks is each stand-in's own.
#pragma once

#include <vector>

#include "stand_in/streams.hpp"

namespace stand_in {

// A device is this small because each block of a cooperative launch takes a thread.
inline constexpr int unit_count = 2;
inline constexpr unsigned most_threads = 1024;

// How many blocks one unit holds at once, if it has `room` bytes of shared memory.
int blocks_per_unit(uint64_t threads, size_t shared_bytes, size_t room);

// Whether a module's code is in use. The module shares it with its launches, which a graph may keep longer.
struct ModuleUse {
  void unload();

  std::atomic<int> running = 0;
  std::atomic<bool> unloaded = false;
};

// A kernel's arguments, copied when it is launched.
class Arguments {
 public:
  void put(size_t offset, const void* value, size_t size);
  const char* data() const { return bytes_; }
  // Checks each argument that may be a pointer.
  void require_reach(int device) const;

 private:
  alignas(64) char bytes_[4096];
  std::vector<const void*> words_;
};

// One launch of a kernel. `run_blocks` runs the blocks [first, end) on the calling thread.
struct Launch {
  std::shared_ptr<ModuleUse> module;
  std::shared_ptr<const Arguments> arguments;
  uint64_t blocks;
  int blocks_per_unit;
  bool cooperative;
  std::function<void(uint64_t first, uint64_t end)> run_blocks;
};

Stream::Node kernel_node(Launch launch);

}  // namespace stand_in
