#include "opencl/module.hpp"

#include <algorithm>
#include <cstring>

#include "opencl/outcomes.hpp"
#include "opencl/program.hpp"
#include "policy/syntax/names.hpp"
#include "targets/spirv/interface.hpp"
#include "targets/spirv/toolchain.hpp"

namespace cp::opencl {
namespace {

// Each build has a cl_program of its own: building one again, even for another device, can discard the first.
class Module final : public runtime::Module {
 public:
  Module(Runtime& runtime, const build::Artifact& artifact, std::map<std::string, void*> addresses)
      : runtime_(runtime),
        program_(load_binary(runtime.heap().context(), runtime.device().id(), spirv::native_binary(artifact),
                             "the binary")),
        needs_(spirv::needs_of(artifact)) {
    if (needs_.mailbox) addresses[spirv::mailbox_symbol] = runtime.mailbox();
    if (const auto variables = needs_.bound(artifact.variables); !variables.empty())
      bind(variables, addresses);
  }

  // The driver keeps enqueued kernels alive, but not the storage that variables are bound to.
  ~Module() override {
    if (!addresses_.empty()) runtime::finish("unloading a program", [&] { runtime_.wait_for_queues(); });
  }

  std::unique_ptr<runtime::Function> function(const build::KernelInfo& kernel) override {
    return std::make_unique<Function>(runtime_, program_.get(), kernel, needs_.most_threads(kernel.symbol));
  }
  void* variable(const std::string& symbol) override { return addresses_.at(symbol); }
  cp_mechanism_t binding() const override { return CP_MECHANISM_POINTER_SLOT; }

 private:
  void bind(const std::vector<build::VariableInfo>& variables, const std::map<std::string, void*>& external) {
    const Device& device = runtime_.device();
    device.require(bit(CP_FEATURE_VARIABLES));
    std::vector<void*> table;
    table.reserve(variables.size());
    for (const auto& variable : variables)
      table.push_back(variable.external ? external.at(variable.symbol) : nullptr);
    const auto find_variable = device.platform().find_variable();
    if (!find_variable || !external.empty()) exchange(table);
    for (size_t i = 0; i < variables.size(); ++i) {
      const std::string& symbol = variables[i].symbol;
      if (find_variable && !variables[i].external)
        check(find_variable(device.id(), program_.get(), symbol.c_str(), nullptr, &table[i]),
              cat("finding '", symbol, '\''));
      addresses_[symbol] = table[i];
    }
  }

  // Runs the kernel that takes the addresses of external variables and gives those of the others.
  void exchange(std::vector<void*>& table) {
    Heap& heap = runtime_.heap();
    const size_t bytes = table.size() * sizeof(void*);
    const Owned<cl_command_queue> queue = runtime_.make_queue();
    const auto release = [&](void* pointer) {
      api.clFinish(queue.get());
      runtime::finish("binding variables", [&] { heap.free(pointer); });
    };
    const std::unique_ptr<void, decltype(release)> memory(
        heap.allocate(CP_MEMORY_KIND_DEVICE, runtime_.device().id(), bytes), release);
    void* const pointer = memory.get();
    const void* const arguments[] = {static_cast<const void*>(&pointer)};
    const build::KernelInfo kernel{spirv::bind_kernel, {{.size = sizeof pointer, .pointer = true}}};
    Function binder(runtime_, program_.get(), kernel);
    void* const entries = static_cast<void*>(table.data());
    Outcomes outcomes;
    outcomes.watch([&](cl_event* event) { heap.copy(queue.get(), pointer, entries, bytes, event); });
    outcomes.watch([&](cl_event* event) {
      binder.enqueue(queue.get(), {.grid = {1, 1, 1}, .block = {1, 1, 1}, .arguments = arguments}, event);
    });
    outcomes.watch([&](cl_event* event) { heap.copy(queue.get(), entries, pointer, bytes, event); });
    check(api.clFinish(queue.get()), "binding variables");
    outcomes.require_no_failure();
  }

  Runtime& runtime_;
  Owned<cl_program> program_;
  spirv::Needs needs_;
  std::map<std::string, void*> addresses_;
};

}  // namespace

std::unique_ptr<runtime::Module> Runtime::load(const build::Artifact& artifact,
                                               const std::map<std::string, void*>& addresses) {
  return std::make_unique<Module>(*this, artifact, addresses);
}

void* Runtime::mailbox() {
  if (!device_.has(CP_FEATURE_VARIABLES) || !device_.has(CP_FEATURE_PINNED_MEMORY)) {
    fail(CP_RESULT_ERROR_UNSUPPORTED,
         "printf, assert and traps in kernels need variables and pinned memory, which ", device_.label(),
         " lacks; -DNDEBUG leaves assertions out");
  }
  const auto own = [&](cp_memory_kind_t kind, size_t size) {
    return std::shared_ptr<void>(allocate(kind, size, 0), [heap = heap_](void* pointer) {
      runtime::finish("freeing the kernels' messages", [&] { heap->free(pointer); });
    });
  };
  const auto device_zeros = [&](size_t size) {
    const std::shared_ptr<void> memory = own(CP_MEMORY_KIND_DEVICE, size);
    const Owned<cl_command_queue> queue = make_queue();
    heap_->fill(queue.get(), memory.get(), {"\0", 1}, size, nullptr);
    check(api.clFinish(queue.get()), "preparing for the kernels' messages");
    return memory;
  };
  return messages_.mailbox([&](size_t size) { return own(CP_MEMORY_KIND_PINNED, size); }, device_zeros);
}

Function::Function(Runtime& runtime, cl_program program, const build::KernelInfo& kernel,
                   uint64_t most_threads)
    : runtime_(runtime),
      kernel_info_(kernel),
      kernel_(create(cat("creating the kernel '", kernel.symbol, '\''), api.clCreateKernel, program,
                     kernel.symbol.c_str())) {
  // Later the count of local memory would include the last launch's arguments.
  const auto get = [&](cl_kernel_work_group_info name) {
    return query<uint64_t>(api.clGetKernelWorkGroupInfo, kernel_.get(), runtime.device().id(), name);
  };
  block_threads_ = std::min(get(CL_KERNEL_WORK_GROUP_SIZE), most_threads);
  static_shared_bytes_ = get(CL_KERNEL_LOCAL_MEM_SIZE);
  private_bytes_ = runtime.device().info().type == CP_DEVICE_TYPE_CPU ? 0 : get(CL_KERNEL_PRIVATE_MEM_SIZE);
}

uint64_t Function::property(cp_kernel_property_t property) const {
  const uint64_t shared_bytes = runtime_.device().info().limits.shared_bytes;
  switch (property) {
    case CP_KERNEL_PROPERTY_MAX_BLOCK_THREADS:
      return block_threads_;
    case CP_KERNEL_PROPERTY_STATIC_SHARED_BYTES:
      return static_shared_bytes_;
    case CP_KERNEL_PROPERTY_MAX_DYNAMIC_SHARED_BYTES:
      return shared_bytes - std::min(shared_bytes, static_shared_bytes_);
    case CP_KERNEL_PROPERTY_LOCAL_BYTES:
      return private_bytes_;
    default:
      return 0;  // OpenCL does not count registers.
  }
}

// OpenCL has no such query. A processor's thread runs one block; elsewhere this is what is sure to fit.
uint32_t Function::occupancy(uint32_t block_threads, uint32_t shared_bytes) {
  const runtime::DeviceInfo& device = runtime_.device().info();
  if (device.type == CP_DEVICE_TYPE_CPU) return 1;
  const uint64_t warp = device.limits.warp_size;
  const uint64_t by_threads = block_threads_ / ((block_threads + warp - 1) / warp * warp);
  const uint64_t by_memory =
      device.limits.shared_bytes / std::max<uint64_t>(static_shared_bytes_ + shared_bytes, 1);
  return std::max<uint64_t>(std::min(by_threads, by_memory), 1);
}

void Function::enqueue(cl_command_queue queue, const cp_launch_desc_t& desc, cl_event* event) {
  launch(desc, [&](cl_kernel kernel, const Range& range) {
    return api.clEnqueueNDRangeKernel(queue, kernel, 3, range.offset, range.threads, range.block, 0, nullptr,
                                      event);
  });
}

void Function::launch(const cp_launch_desc_t& desc,
                      const std::function<cl_int(cl_kernel, const Range&)>& submit) {
  const auto check_launch = [&](cl_int status, const auto&... what) {
    if (status != CL_SUCCESS) [[unlikely]]
      raise(status, cat(what..., " '", policy::display_name(kernel_info_.symbol), '\''));
  };
  const Heap& heap = runtime_.heap();
  cl_kernel kernel = kernel_.get();
  const std::scoped_lock lock(mutex_);
  cl_uint index = 0;
  for (const build::KernelInfo::Parameter& parameter : kernel_info_.parameters) {
    const void* value = desc.arguments[index];
    const void* pointer = nullptr;
    if (parameter.pointer) std::memcpy(static_cast<void*>(&pointer), value, sizeof pointer);
    check_launch(
        parameter.pointer
            ? heap.set_pointer(kernel, index, pointer)
            : api.clSetKernelArg(kernel, index, value ? parameter.size : desc.argument_sizes[index], value),
        "setting argument ", index, " of");
    ++index;
  }
  if (kernel_info_.shared_parameter)
    check_launch(api.clSetKernelArg(kernel, index, std::max(desc.shared_bytes, 1U), nullptr),
                 "giving shared memory to");
  heap.share_with(kernel, heap_seen_);

  const auto* given = find_extension<cp_launch_offset_t>(desc.next, CP_EXTENSION_LAUNCH_OFFSET);
  const Range range{{given ? given->x : 0, given ? given->y : 0, given ? given->z : 0},
                    {size_t{desc.block.x} * desc.grid.x, size_t{desc.block.y} * desc.grid.y,
                     size_t{desc.block.z} * desc.grid.z},
                    {desc.block.x, desc.block.y, desc.block.z}};
  if (std::ranges::max(range.offset) > runtime_.device().largest_offset()) {
    fail(CP_RESULT_ERROR_INVALID_LAUNCH, "'", policy::display_name(kernel_info_.symbol),
         "' has an offset past 32 bits, which the driver of ", runtime_.device().label(), " would cut short");
  }
  check_launch(submit(kernel, range), "launching");
}

}  // namespace cp::opencl
