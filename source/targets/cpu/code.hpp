// Compiling kernels for the host, and running their blocks.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "build/toolchain.hpp"

namespace cp::cpu {

inline constexpr uint32_t max_block_threads = 1024;
inline constexpr uint32_t max_shared_bytes = 1 << 20;   // Static and dynamic together.
inline constexpr uint64_t max_local_bytes = 512 << 10;  // Of one thread, as on NVIDIA's GPUs.

const build::Toolchain& toolchain();

struct Launch {
  std::array<uint32_t, 3> grid;
  std::array<uint32_t, 3> block;
  uint32_t shared_bytes;  // Dynamic.
  const void* arguments;  // Packed at KernelInfo's offsets, aligned to 64 bytes.
  // Called when a block has polled for long, since it may be waiting for one that has not started. If it
  // returns true, another thread runs the blocks [first, end), which the caller had yet to run.
  bool (*hand_over)(uint64_t first, uint64_t end) noexcept = nullptr;
};

class Entry {
 public:
  virtual ~Entry() = default;
  virtual uint32_t static_shared_bytes() const = 0;
  // The most threads of a block: the kernel's launch bound, or else the host's limit.
  virtual uint32_t max_threads() const = 0;

  // Whether the kernel was built for debugging, and a debugger is attached to this process now.
  virtual bool is_being_debugged() const = 0;

  // Runs blocks [first, end), x fastest, on the calling thread; a default stack is enough. Many threads may
  // run blocks of one launch at once. A failed assertion or a trap fails with DEVICE_FAULT.
  virtual void run(const Launch& launch, uint64_t first, uint64_t end) const = 0;
};

// A loaded binary. Each has its own variables, even if the binary is the same; destroying it unloads it.
class Code {
 public:
  virtual ~Code() = default;
  virtual const Entry& entry(const std::string& symbol) const = 0;
  virtual void* variable(const std::string& symbol) const = 0;
};

// Whether AddressSanitizer is in this process.
bool has_sanitizer();

// Loads a binary into this process. `addresses` has an entry for each external variable.
std::unique_ptr<Code> load(const build::Artifact& artifact, const std::map<std::string, void*>& addresses);

}  // namespace cp::cpu
