// A kernel of a loaded binary.
#pragma once

#include "common/runtime.hpp"

namespace cp::gpu {

class Function final : public runtime::Function {
 public:
  Function(Runtime& runtime, DriverFunction handle);

  DriverFunction handle() const { return handle_; }
  uint64_t property(cp_kernel_property_t property) const override { return properties_.at(property); }
  uint32_t occupancy(uint32_t block_threads, uint32_t shared_bytes) override;

 private:
  Runtime& runtime_;
  DriverFunction handle_;
  std::array<uint64_t, 5> properties_{};
};

}  // namespace cp::gpu
