// Builds copies and fills of any shape from the few that the driver has. The context must be current.
#pragma once

#include "driver.hpp"
#include "runtime/queue/queue.hpp"

namespace cp::gpu {

// The driver's own transfers, added to a stream or to a graph. Each runs after the one before.
class TransferSteps {
 public:
  virtual ~TransferSteps() = default;
  // Writes `count` words of 1, 2 or 4 bytes. `start` is aligned to the word's size.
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

// Fills the rows with the pattern. The driver must be able to reach the memory.
void fill_rows(TransferSteps& steps, const runtime::Rows& to, std::string_view pattern);

}  // namespace cp::gpu
