// Host memory registered with the driver. Drivers keep one table per process and refuse overlaps, so every
// context and program that needs a range shares one registration.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace cp::runtime {

class Runtime;

class HostRange {
 public:
  HostRange() = default;
  // Shares the registration that covers the range, or makes one. Fails if an existing one covers only a part.
  // Memory that someone else pinned is left as it is.
  HostRange(const std::shared_ptr<Runtime>& runtime, void* pointer, size_t size);
  HostRange(HostRange&& other) noexcept : start_(std::exchange(other.start_, 0)) {}
  HostRange& operator=(HostRange&& other) noexcept {
    std::swap(start_, other.start_);
    return *this;
  }
  ~HostRange();

  // Whether libcp has registered this address.
  static bool covers(const void* pointer);

 private:
  uintptr_t start_ = 0;
};

}  // namespace cp::runtime
