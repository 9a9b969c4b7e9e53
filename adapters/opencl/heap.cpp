#include "opencl/heap.hpp"

#include <algorithm>
#include <bit>

#include "runtime/memory/ranges.hpp"

namespace cp::opencl {
namespace {

using runtime::address_of;

// What libcp promises, and more than OpenCL lets one ask for.
constexpr size_t alignment = 256;

// Intel's driver refuses more than the device's largest allocation, 4 GiB on most GPUs, without a flag. With
// it the driver checks no size at all, so it is given only for what the device's memory can hold.
cl_mem_flags size_flags(cl_device_id device, size_t size) {
  constexpr cl_mem_flags allow_unrestricted_size = 1 << 23;
  const bool needed = size > device_info<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE) &&
                      size <= device_info<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE) &&
                      is_intel_gpu(device);
  return needed ? allow_unrestricted_size : 0;
}

}  // namespace

std::optional<Usm> Usm::of(cl_platform_id platform) {
  Usm usm{};
  ExtensionBinder bind{platform};
  bind(usm.allocate_host, "clHostMemAllocINTEL");
  bind(usm.allocate_device, "clDeviceMemAllocINTEL");
  bind(usm.allocate_shared, "clSharedMemAllocINTEL");
  bind(usm.free, "clMemFreeINTEL");
  bind(usm.get_info, "clGetMemAllocInfoINTEL");
  bind(usm.set_argument, "clSetKernelArgMemPointerINTEL");
  bind(usm.fill, "clEnqueueMemFillINTEL");
  bind(usm.copy, "clEnqueueMemcpyINTEL");
  return bind.complete ? std::optional(usm) : std::nullopt;
}

void* Heap::take(cp_memory_kind_t kind, cl_device_id device, size_t size) const {
  cl_int status = CL_SUCCESS;
  void* pointer = nullptr;
  const cl_mem_flags flags = size_flags(device, size);
  const cl_mem_properties_intel with_flags[] = {CL_MEM_FLAGS, flags, 0};
  const cl_mem_properties_intel* const properties = flags ? with_flags : nullptr;
  if (!usm_) {
    const cl_svm_mem_flags grain = kind == CP_MEMORY_KIND_DEVICE ? 0 : CL_MEM_SVM_FINE_GRAIN_BUFFER;
    pointer = api.clSVMAlloc(context(), CL_MEM_READ_WRITE | grain | flags, size, 0);
  } else if (kind == CP_MEMORY_KIND_PINNED) {
    pointer = usm_->allocate_host(context(), properties, size, 0, &status);
  } else {
    const auto function = kind == CP_MEMORY_KIND_MANAGED ? usm_->allocate_shared : usm_->allocate_device;
    pointer = function(context(), device, properties, size, 0, &status);
  }
  if (pointer) return pointer;
  // A driver whose device is full may say CL_OUT_OF_RESOURCES.
  if (status != CL_OUT_OF_RESOURCES) check(status, cat("allocating ", size, " bytes"));
  fail(CP_RESULT_ERROR_OUT_OF_MEMORY, "the driver did not allocate ", size, " bytes",
       status == CL_SUCCESS ? "" : cat(" (", status_text(status), ')'));
}

void Heap::give_back(void* pointer) const {
  if (!usm_) return api.clSVMFree(context(), pointer);
  check(usm_->free(context(), pointer), "freeing memory");
}

void* Heap::allocate(cp_memory_kind_t kind, cl_device_id device, size_t size) {
  void* given = take(kind, device, size);
  if (address_of(given) % alignment) {
    give_back(given);
    given = take(kind, device, size + alignment);
  }
  void* start = static_cast<char*>(given) + -address_of(given) % alignment;
  const std::scoped_lock lock(mutex_);
  try {
    allocations_[address_of(start)] = {{kind, kind == CP_MEMORY_KIND_DEVICE ? device : nullptr, start, size},
                                       given};
  } catch (...) {
    give_back(given);
    throw;
  }
  ++generation_;
  return start;
}

void Heap::free(void* pointer) {
  const std::scoped_lock lock(mutex_);
  ++generation_;
  give_back(allocations_.extract(address_of(pointer)).mapped().given);
}

Heap::Block Heap::find(const void* pointer) const {
  {
    const std::scoped_lock lock(mutex_);
    if (auto after = allocations_.upper_bound(address_of(pointer)); after != allocations_.begin()) {
      const Block& block = std::prev(after)->second.block;
      if (address_of(pointer) - address_of(block.start) < block.size) return block;
    }
  }
  if (!usm_) return {};  // SVM has no such query.
  const auto type =
      query<cl_unified_shared_memory_type_intel>(usm_->get_info, context(), pointer, CL_MEM_ALLOC_TYPE_INTEL);
  Block block;
  if (type == CL_MEM_TYPE_HOST_INTEL) {
    block.kind = CP_MEMORY_KIND_PINNED;
  } else if (type == CL_MEM_TYPE_SHARED_INTEL) {
    block.kind = CP_MEMORY_KIND_MANAGED;
  } else if (type == CL_MEM_TYPE_DEVICE_INTEL) {
    block = {CP_MEMORY_KIND_DEVICE,
             query<cl_device_id>(usm_->get_info, context(), pointer, CL_MEM_ALLOC_DEVICE_INTEL)};
  } else {
    return block;
  }
  block.start = query<void*>(usm_->get_info, context(), pointer, CL_MEM_ALLOC_BASE_PTR_INTEL);
  block.size = query<size_t>(usm_->get_info, context(), pointer, CL_MEM_ALLOC_SIZE_INTEL);
  return block;
}

uint64_t Heap::bytes_on(cl_device_id device) const {
  const std::scoped_lock lock(mutex_);
  uint64_t bytes = 0;
  for (const auto& [address, allocation] : allocations_) {
    if (allocation.block.device == device) bytes += allocation.block.size;
  }
  return bytes;
}

void Heap::copy(cl_command_queue queue, void* to, const void* from, size_t size, cl_event* event) const {
  check((usm_ ? usm_->copy : api.clEnqueueSVMMemcpy)(queue, CL_FALSE, to, from, size, 0, nullptr, event),
        "enqueueing a copy");
}

size_t Heap::longest_pattern(const void* to, size_t most) {
  constexpr size_t longest = 128;
  return std::min(std::bit_floor(most), size_t{1} << std::countr_zero(address_of(to) | longest));
}

void Heap::fill(cl_command_queue queue, void* to, std::string_view pattern, size_t size,
                cl_event* event) const {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size follows.
  check((usm_ ? usm_->fill : api.clEnqueueSVMMemFill)(queue, to, pattern.data(), pattern.size(), size, 0,
                                                      nullptr, event),
        "enqueueing a fill");
}

cl_int Heap::set_pointer(cl_kernel kernel, cl_uint index, const void* pointer) const {
  return (usm_ ? usm_->set_argument : api.clSetKernelArgSVMPointer)(kernel, index, pointer);
}

void Heap::share_with(cl_kernel kernel, uint64_t& seen) const {
  if (usm_ ? seen != 0 : seen == generation_) return;
  constexpr const char* what = "allowing indirect access";
  const std::scoped_lock lock(mutex_);
  if (usm_) {
    const cl_bool yes = CL_TRUE;
    for (const cl_kernel_exec_info kind :
         {CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
          CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL})
      check(api.clSetKernelExecInfo(kernel, kind, sizeof yes, &yes), what);
  } else if (!allocations_.empty()) {
    std::vector<void*> all;
    all.reserve(allocations_.size());
    for (const auto& [address, allocation] : allocations_) all.push_back(allocation.given);
    check(api.clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, all.size() * sizeof(void*),
                                  static_cast<const void*>(all.data())),
          what);
  }
  seen = generation_;
}

}  // namespace cp::opencl
