#include "level_zero/module.hpp"

#include <algorithm>
#include <cstring>

#include "targets/spirv/interface.hpp"
#include "targets/spirv/toolchain.hpp"

namespace cp::level_zero {
namespace {

std::string text_of(ze_module_build_log_handle_t log) {
  size_t size = 0;
  if (!log || ze.ModuleBuildLogGetString(log, &size, nullptr) != ZE_RESULT_SUCCESS) return {};
  std::string text(size, '\0');
  if (ze.ModuleBuildLogGetString(log, &size, text.data()) != ZE_RESULT_SUCCESS) return {};
  return text.substr(0, text.find('\0'));
}

class Module final : public runtime::Module {
 public:
  Module(Runtime& runtime, const build::Artifact& artifact, std::map<std::string, void*> addresses)
      : runtime_(runtime), needs_(spirv::needs_of(artifact)) {
    const std::string binary = spirv::native_binary(artifact);
    const ze_module_desc_t desc{ZE_STRUCTURE_TYPE_MODULE_DESC,
                                nullptr,
                                ZE_MODULE_FORMAT_NATIVE,
                                binary.size(),
                                reinterpret_cast<const uint8_t*>(binary.data()),
                                ""};
    ze_module_handle_t handle = nullptr;
    ze_module_build_log_handle_t log = nullptr;
    const ze_result_t result =
        ze.ModuleCreate(runtime.context(), runtime.device().handle(), &desc, &handle, &log);
    const Owned<ze_module_build_log_handle_t, &Api::ModuleBuildLogDestroy> owned_log(log);
    if (result != ZE_RESULT_SUCCESS) raise(result, cat("loading the binary (", trim(text_of(log)), ')'));
    handle_.reset(handle);
    if (needs_.mailbox) addresses[spirv::mailbox_symbol] = runtime.mailbox();
    if (!addresses.empty()) bind(needs_.bound(artifact.variables), addresses);
  }

  std::unique_ptr<runtime::Function> function(const build::KernelInfo& kernel) override {
    return std::make_unique<Function>(runtime_.device(), handle_.get(), kernel.symbol,
                                      needs_.most_threads(kernel.symbol));
  }

  void* variable(const std::string& symbol) override {
    size_t size = 0;
    void* address = nullptr;
    check(ze.ModuleGetGlobalPointer(handle_.get(), symbol.c_str(), &size, &address),
          "finding the variable " + symbol);
    return address;
  }

  cp_mechanism_t binding() const override { return CP_MECHANISM_POINTER_SLOT; }

 private:
  void bind(const std::vector<build::VariableInfo>& variables,
            const std::map<std::string, void*>& addresses) {
    const std::shared_ptr<char> memory = runtime_.pinned(variables.size() * sizeof(void*));
    void** const table = reinterpret_cast<void**>(memory.get());
    for (size_t i = 0; i < variables.size(); ++i)
      table[i] = variables[i].external ? addresses.at(variables[i].symbol) : nullptr;
    const Function binder(runtime_.device(), handle_.get(), spirv::bind_kernel);
    check(ze.KernelSetGroupSize(binder.handle(), 1, 1, 1), "binding variables");
    check(ze.KernelSetArgumentValue(binder.handle(), 0, sizeof table, &table), "binding variables");
    runtime_.run(runtime_.device(), "binding variables", [&](ze_command_list_handle_t list) {
      const ze_group_count_t one{1, 1, 1};
      return ze.CommandListAppendLaunchKernel(list, binder.handle(), &one, nullptr, 0, nullptr);
    });
  }

  Runtime& runtime_;
  spirv::Needs needs_;
  Owned<ze_module_handle_t, &Api::ModuleDestroy> handle_;
};

}  // namespace

void* Runtime::mailbox() {
  const auto device_zeros = [&](size_t size) {
    const std::shared_ptr<char> memory = own_memory(context_, allocate(CP_MEMORY_KIND_DEVICE, size, 0));
    run(device_, "preparing for the kernels' messages", [&](ze_command_list_handle_t list) {
      static constexpr char zero = 0;
      return ze.CommandListAppendMemoryFill(list, memory.get(), &zero, 1, size, nullptr, 0, nullptr);
    });
    return memory;
  };
  return messages_.mailbox([&](size_t size) { return pinned(size); }, device_zeros);
}

Function::Function(const Device& device, ze_module_handle_t module, const std::string& symbol,
                   uint64_t most_threads)
    : device_(device) {
  const ze_kernel_desc_t desc{ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, symbol.c_str()};
  ze_kernel_handle_t kernel = nullptr;
  check(ze.KernelCreate(module, &desc, &kernel), "loading the kernel " + symbol);
  handle_.reset(kernel);
  // Pointers also arrive in structs, tables and variables, where the driver cannot see them.
  check(ze.KernelSetIndirectAccess(kernel, ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST |
                                               ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE |
                                               ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED),
        "allowing indirect access");
  ze_kernel_properties_t own{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
  check(ze.KernelGetProperties(kernel, &own), "asking about a kernel");
  const runtime::Limits& limits = device.info().limits;
  sub_group_size_ = std::max(1U, own.maxSubgroupSize);
  required_block_ = {own.requiredGroupSizeX, own.requiredGroupSizeY, own.requiredGroupSizeZ};
  const uint64_t required =
      uint64_t{own.requiredGroupSizeX} * own.requiredGroupSizeY * own.requiredGroupSizeZ;
  const uint64_t most = required ? required : uint64_t{own.maxSubgroupSize} * own.maxNumSubgroups;
  properties_[CP_KERNEL_PROPERTY_MAX_BLOCK_THREADS] =
      std::min<uint64_t>({most ? most : UINT64_MAX, limits.block_threads, most_threads});
  properties_[CP_KERNEL_PROPERTY_STATIC_SHARED_BYTES] = own.localMemSize;
  // The driver rounds what a launch adds up to whole KiB.
  properties_[CP_KERNEL_PROPERTY_MAX_DYNAMIC_SHARED_BYTES] =
      (limits.shared_bytes - std::min(limits.shared_bytes, own.localMemSize)) / 1024 * 1024;
  properties_[CP_KERNEL_PROPERTY_LOCAL_BYTES] = uint64_t{own.privateMemSize} + own.spillMemSize;
}

void Function::set_block(const cp_dim3_t& block) {
  const std::array wanted{block.x, block.y, block.z};
  if (wanted == block_) return;
  if (required_block_[0] && wanted != required_block_)
    fail(CP_RESULT_ERROR_INVALID_LAUNCH, "'", info->symbol, "' needs a block of ",
         join(required_block_, "x"));
  block_ = {};
  check(ze.KernelSetGroupSize(handle(), block.x, block.y, block.z), "setting the block's size");
  block_ = wanted;
}

void Function::set_offset(const std::array<uint64_t, 3>& wanted) {
  if (wanted == offset_) return;
  if (std::ranges::max(wanted) > UINT32_MAX)
    fail(CP_RESULT_ERROR_INVALID_LAUNCH, "'", info->symbol,
         "' has an offset past 32 bits, which is Level Zero's most");
  check(ze.KernelSetGlobalOffsetExp(handle(), wanted[0], wanted[1], wanted[2]), "setting the global offset");
  offset_ = wanted;
}

// Null bytes are shared memory of that size.
void Function::set_argument(uint32_t index, size_t size, const void* bytes) {
  // Intel's driver takes a null pointer only as no value at all.
  constexpr void* null = nullptr;
  const bool is_pointer = info->parameters[index].pointer;
  const bool is_null = is_pointer && std::memcmp(bytes, &null, sizeof null) == 0;
  const ze_result_t result = ze.KernelSetArgumentValue(handle(), index, size, is_null ? nullptr : bytes);
  if (result == ZE_RESULT_SUCCESS) return;
  raise(result, cat("setting argument ", index, " of '", info->symbol, "'",
                    is_pointer ? ", which must point to memory that the device reaches" : ""));
}

void Function::set_shape(const Shape& shape) {
  set_block(shape.block);
  set_offset(shape.offset);
  if (info->shared_parameter)
    check(ze.KernelSetArgumentValue(handle(), parameter_count, std::max(shape.shared_bytes, 1U), nullptr),
          "sizing shared memory");
}

ze_result_t Function::append_to(ze_command_list_handle_t list, const Shape& shape) const {
  const auto append =
      shape.cooperative ? ze.CommandListAppendLaunchCooperativeKernel : ze.CommandListAppendLaunchKernel;
  return append(list, handle(), &shape.grid, nullptr, 0, nullptr);
}

void Function::launch(List& list, const cp_launch_desc_t& desc) {
  Shape shape{{desc.grid.x, desc.grid.y, desc.grid.z},
              desc.block,
              {},
              desc.shared_bytes,
              (desc.flags & CP_LAUNCH_COOPERATIVE) != 0};
  if (const auto* offset = find_extension<cp_launch_offset_t>(desc.next, CP_EXTENSION_LAUNCH_OFFSET))
    shape.offset = {offset->x, offset->y, offset->z};
  const auto size_of = [&](uint32_t i) -> size_t {
    return desc.arguments[i] ? info->parameters[i].size : desc.argument_sizes[i];
  };
  const auto set_values = [&] {
    set_shape(shape);
    for (uint32_t i = 0; i < parameter_count; ++i) set_argument(i, size_of(i), desc.arguments[i]);
  };
  const auto now = [&](ze_command_list_handle_t own) {
    const std::scoped_lock lock(mutex_);
    set_values();
    return append_to(own, shape);
  };
  const auto make_lasting = [&]() -> List::Command {
    const std::scoped_lock lock(mutex_);
    set_values();  // The caller, and not a later wait, should hear of what the driver refuses.
    std::vector<std::pair<size_t, std::string>> arguments(parameter_count);
    for (uint32_t i = 0; i < parameter_count; ++i) {
      arguments[i].first = size_of(i);
      if (desc.arguments[i])
        arguments[i].second.assign(static_cast<const char*>(desc.arguments[i]), size_of(i));
    }
    return [this, shape, arguments = std::move(arguments)](ze_command_list_handle_t own) {
      const std::scoped_lock later(mutex_);
      set_shape(shape);
      for (uint32_t i = 0; const auto& [size, bytes] : arguments)
        set_argument(i++, size, bytes.empty() ? nullptr : bytes.data());
      return append_to(own, shape);
    };
  };
  list.append("launching a kernel", std::cref(now), {.make_lasting = std::cref(make_lasting)});
}

uint32_t Function::occupancy(uint32_t block_threads, uint32_t shared_bytes) {
  const runtime::Limits& limits = device_.info().limits;
  const std::scoped_lock lock(mutex_);
  if (required_block_[0] && block_threads != property(CP_KERNEL_PROPERTY_MAX_BLOCK_THREADS)) return 0;
  const uint32_t blocks = device_.has(CP_FEATURE_COOPERATIVE_LAUNCH)
                              ? cooperative_blocks(block_threads) / limits.compute_units
                              : device_.facts().unit_threads / ((block_threads - 1) / sub_group_size_ + 1);
  const uint64_t shared = property(CP_KERNEL_PROPERTY_STATIC_SHARED_BYTES) + shared_bytes;
  return std::min<uint64_t>(std::max(1U, blocks), shared ? limits.shared_bytes / shared : UINT32_MAX);
}

uint32_t Function::cooperative_blocks(uint32_t block_threads) {
  set_block(required_block_[0] ? cp_dim3_t{required_block_[0], required_block_[1], required_block_[2]}
                               : cp_dim3_t{block_threads, 1, 1});
  // The driver counts the shared memory of the kernel's last launch.
  for (uint32_t i = 0; i < parameter_count + info->shared_parameter; ++i)
    if (i == parameter_count || info->parameters[i].size == 0)
      check(ze.KernelSetArgumentValue(handle(), i, 1, nullptr), "sizing shared memory");
  uint32_t blocks = 0;
  check(ze.KernelSuggestMaxCooperativeGroupCount(handle(), &blocks), "asking for the occupancy");
  return blocks;
}

std::unique_ptr<runtime::Module> Runtime::load(const build::Artifact& artifact,
                                               const std::map<std::string, void*>& addresses) {
  return std::make_unique<Module>(*this, artifact, addresses);
}

}  // namespace cp::level_zero
