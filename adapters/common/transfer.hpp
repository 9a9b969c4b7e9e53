// Copies and fills of any shape, from the driver's few. The context is current.
#pragma once

#include "driver.hpp"
#include "runtime/queue/queue.hpp"

namespace cp::gpu {

// What the driver can do, in a stream or in a graph. Each step follows the one before.
class TransferSteps {
 public:
  virtual ~TransferSteps() = default;
  // `count` words of 1, 2 or 4 bytes, at an address that is aligned to one.
  virtual Result set(char* start, uint32_t word, size_t word_size, size_t count) = 0;
  virtual Result copy_row(char* to, const char* from, size_t size) = 0;
  virtual Result copy_block(const runtime::Rows& to, const runtime::Rows& from) = 0;
};

class StreamSteps final : public TransferSteps {
 public:
  explicit StreamSteps(DriverStream stream) : stream_(stream) {}
  Result set(char* start, uint32_t word, size_t word_size, size_t count) override;
  Result copy_row(char* to, const char* from, size_t size) override;
  Result copy_block(const runtime::Rows& to, const runtime::Rows& from) override;

 private:
  DriverStream stream_;
};

void copy_rows(TransferSteps& steps, const runtime::Rows& to, const runtime::Rows& from);

// For memory that the driver can reach.
void fill_rows(TransferSteps& steps, const runtime::Rows& to, std::string_view pattern);

}  // namespace cp::gpu
