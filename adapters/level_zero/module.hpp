// A kernel of a loaded module.
#pragma once

#include "level_zero/runtime.hpp"

namespace cp::level_zero {

class Function final : public runtime::Function {
 public:
  Function(const Device& device, ze_module_handle_t module, const std::string& symbol,
           uint64_t most_threads = UINT64_MAX);

  uint64_t property(cp_kernel_property_t property) const override { return properties_.at(property); }
  uint32_t occupancy(uint32_t block_threads, uint32_t shared_bytes) override;

  // The launch fits the device's limits.
  void launch(List& list, const cp_launch_desc_t& desc);

  ze_kernel_handle_t handle() const { return handle_.get(); }

 private:
  // All of a launch but its arguments.
  struct Shape {
    ze_group_count_t grid;
    cp_dim3_t block;
    std::array<uint64_t, 3> offset;
    uint32_t shared_bytes;
    bool cooperative;
  };

  // These need the lock.
  void set_shape(const Shape& shape);
  void set_block(const cp_dim3_t& block);
  void set_offset(const std::array<uint64_t, 3>& wanted);
  void set_argument(uint32_t index, size_t size, const void* bytes);
  ze_result_t append_to(ze_command_list_handle_t list, const Shape& shape) const;
  // How many blocks the driver allows in a cooperative launch.
  uint32_t cooperative_blocks(uint32_t block_threads);

  const Device& device_;
  Owned<ze_kernel_handle_t, &Api::KernelDestroy> handle_;
  std::array<uint64_t, CP_KERNEL_PROPERTY_LOCAL_BYTES + 1> properties_{};
  std::array<uint32_t, 3> required_block_{};
  uint32_t sub_group_size_ = 1;

  // The driver's kernel holds the next launch's values, so a launch has it to itself until it is appended.
  std::mutex mutex_;
  std::array<uint32_t, 3> block_{};
  std::array<uint64_t, 3> offset_{};
};

}  // namespace cp::level_zero
