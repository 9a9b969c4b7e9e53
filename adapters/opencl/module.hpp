// A kernel of a loaded program.
#pragma once

#include "opencl/runtime.hpp"

namespace cp::opencl {

class Function final : public runtime::Function {
 public:
  Function(Runtime& runtime, cl_program program, const build::KernelInfo& kernel,
           uint64_t most_threads = UINT64_MAX);

  uint64_t property(cp_kernel_property_t property) const override;
  uint32_t occupancy(uint32_t block_threads, uint32_t shared_bytes) override;

  struct Range {
    size_t offset[3];
    size_t threads[3];
    size_t block[3];
  };

  // The launch fits the kernel. `submit` enqueues or records it, while the kernel holds its arguments.
  void launch(const cp_launch_desc_t& desc, const std::function<cl_int(cl_kernel, const Range&)>& submit);
  void enqueue(cl_command_queue queue, const cp_launch_desc_t& desc, cl_event* event);

 private:
  Runtime& runtime_;
  const build::KernelInfo& kernel_info_;
  Owned<cl_kernel> kernel_;
  uint64_t block_threads_;
  uint64_t static_shared_bytes_;
  uint64_t private_bytes_;

  std::mutex mutex_;  // A cl_kernel holds its arguments from when they are set until it is enqueued.
  uint64_t heap_seen_ = 0;
};

}  // namespace cp::opencl
