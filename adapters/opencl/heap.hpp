// A cl_context and its pointers: Intel's unified shared memory (USM) where there is that, or else shared
// virtual memory (SVM).
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "opencl/driver.hpp"

namespace cp::opencl {

struct Usm {
  // Empty if the platform lacks any of the functions.
  static std::optional<Usm> of(cl_platform_id platform);

  clHostMemAllocINTEL_fn allocate_host;
  clDeviceMemAllocINTEL_fn allocate_device;
  clSharedMemAllocINTEL_fn allocate_shared;
  clMemFreeINTEL_fn free;
  clGetMemAllocInfoINTEL_fn get_info;
  clSetKernelArgMemPointerINTEL_fn set_argument;
  clEnqueueMemFillINTEL_fn fill;
  clEnqueueMemcpyINTEL_fn copy;
};

class Heap {
 public:
  struct Block {
    cp_memory_kind_t kind = CP_MEMORY_KIND_PAGEABLE;
    cl_device_id device = nullptr;
    void* start = nullptr;
    size_t size = 0;
  };

  Heap(Owned<cl_context> context, const std::optional<Usm>& usm) : context_(std::move(context)), usm_(usm) {}

  cl_context context() const { return context_.get(); }

  void* allocate(cp_memory_kind_t kind, cl_device_id device, size_t size);
  void free(void* pointer);
  Block find(const void* pointer) const;
  uint64_t bytes_on(cl_device_id device) const;
  // Changes with the list of allocations, and is never zero.
  uint64_t generation() const { return generation_; }

  void copy(cl_command_queue queue, void* to, const void* from, size_t size, cl_event* event) const;
  // The driver's fills take a pattern whose size is a power of two, up to 128, that divides the address.
  static size_t longest_pattern(const void* to, size_t most);
  void fill(cl_command_queue queue, void* to, std::string_view pattern, size_t size, cl_event* event) const;

  cl_int set_pointer(cl_kernel kernel, cl_uint index, const void* pointer) const;
  // Lets a kernel follow pointers that it finds in memory. `seen` is the kernel's own, and starts at zero.
  void share_with(cl_kernel kernel, uint64_t& seen) const;

 private:
  struct Allocation {
    Block block;
    void* given;  // What the driver returned, before it was aligned.
  };

  void* take(cp_memory_kind_t kind, cl_device_id device, size_t size) const;
  void give_back(void* pointer) const;

  Owned<cl_context> context_;
  std::optional<Usm> usm_;
  mutable std::mutex mutex_;
  std::map<uintptr_t, Allocation> allocations_;
  std::atomic<uint64_t> generation_ = 1;
};

}  // namespace cp::opencl
