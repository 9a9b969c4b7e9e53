#include "runtime/program/kernel.hpp"

#include <set>

#include "build/instances.hpp"
#include "generated/runtime_api.hpp"
#include "policy/syntax/names.hpp"
#include "runtime/program/launch_copy.hpp"

namespace cp::runtime {
namespace {

std::string name_of(const Function& function) {
  return policy::display_name(policy::split_variant(function.info->symbol).first);
}

std::string shape(const cp_dim3_t& size) { return cat(size.x, 'x', size.y, 'x', size.z); }
std::string shape(const std::array<uint32_t, 3>& size) { return shape(cp_dim3_t{size[0], size[1], size[2]}); }

bool is_empty(const cp_dim3_t& size) { return size.x == 0 || size.y == 0 || size.z == 0; }

bool fits(const cp_dim3_t& size, const std::array<uint32_t, 3>& limit) {
  return size.x <= limit[0] && size.y <= limit[1] && size.z <= limit[2];
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(const Function& function, const Parts&... parts) {
  fail(CP_RESULT_ERROR_INVALID_LAUNCH, "'", name_of(function), "' ", parts...);
}

[[gnu::noinline]] void require_arguments(const OnDevice& queue, const Function& function,
                                         const cp_launch_desc_t& desc) {
  const size_t* sizes = desc.argument_sizes;
  for (uint32_t i = 0; i < function.parameter_count; ++i) {
    const uint32_t size = function.info->parameters[i].size;
    if (!desc.arguments[i]) {
      if (!sizes) checks::null_argument("cp_launch_desc_t.arguments", i);
      queue.require(bit(CP_FEATURE_LOCAL_ARGUMENTS));
      if (size) refuse(function, "takes ", size, " bytes as argument ", i, ", not shared memory (NULL)");
      if (sizes[i] == 0) refuse(function, "is given no bytes of shared memory as argument ", i);
    } else if (size == 0 && queue.has(CP_FEATURE_LOCAL_ARGUMENTS)) {
      refuse(function, "takes shared memory as argument ", i, ": give NULL, and its size in argument_sizes");
    } else if (sizes && sizes[i] != size) {
      refuse(function, "takes ", size, " bytes as argument ", i, ", not ", sizes[i]);
    }
  }
}

[[gnu::noinline]] void require_extensions(const OnDevice& queue, const Function& function,
                                          const cp_launch_desc_t& desc) {
  if (const auto* cluster = find_extension<cp_launch_cluster_t>(desc.next, CP_EXTENSION_LAUNCH_CLUSTER)) {
    const cp_dim3_t& size = cluster->size;
    if (is_empty(size) || desc.grid.x % size.x || desc.grid.y % size.y || desc.grid.z % size.z) {
      refuse(function, "has a cluster of ", shape(size), ", which does not divide the grid of ",
             shape(desc.grid));
    }
  }
  if (const auto* offset = find_extension<cp_launch_offset_t>(desc.next, CP_EXTENSION_LAUNCH_OFFSET)) {
    const auto wraps = [](uint64_t first, uint64_t blocks, uint64_t threads) {
      return blocks * threads > UINT64_MAX - first;
    };
    if (wraps(offset->x, desc.grid.x, desc.block.x) || wraps(offset->y, desc.grid.y, desc.block.y) ||
        wraps(offset->z, desc.grid.z, desc.block.z)) {
      refuse(function, "has an offset that takes its global indices past 64 bits");
    }
  }
  if (const auto* window = find_extension<cp_launch_l2_window_t>(desc.next, CP_EXTENSION_LAUNCH_L2_WINDOW)) {
    if (const uint64_t limit = queue.device().info().limits.l2_window_bytes; window->size > limit) {
      refuse(function, "has an L2 window of ", window->size, " bytes; the most on ", queue.label(), " is ",
             limit);
    }
    queue.context().memory().require_in_bounds(window->pointer, window->size, "the L2 window");
  }
}

void require_valid(const OnDevice& queue, const Function& function, const cp_launch_desc_t& desc) {
  const uint32_t count = desc.argument_count;
  if (count != function.parameter_count)
    refuse(function, "takes ", function.parameter_count, " arguments, not ", desc.argument_count);
  for (uint32_t i = 0; i < count; ++i) {
    if (!desc.arguments[i]) [[unlikely]]
      require_arguments(queue, function, desc);
  }
  if (desc.argument_sizes || function.has_local_parameters) [[unlikely]]
    require_arguments(queue, function, desc);
  if (desc.next) [[unlikely]]
    require_extensions(queue, function, desc);
}

// The symbol that `name` stands for in any of the program's builds.
std::string find_symbol(const Program& program, const std::string& name) {
  const auto builds = program.builds();
  std::vector<cp_kernel_info_t> kernels;
  for (const auto& build : builds) {
    if (build->find_kernel(name)) return name;  // A runtime asks for thousands by their symbols.
    kernels.insert(kernels.end(), build->kernels().begin(), build->kernels().end());
  }
  for (const auto& build : builds) {
    if (const std::string symbol = resolved(build->artifact().job.instances, name); symbol != name)
      return policy::find_kernel(kernels, symbol, program.name()).symbol;
  }
  return policy::find_kernel(kernels, name, program.name()).symbol;
}

cp_kernel_handle_t hand_out(Program& program, const std::string& symbol) {
  Kernel& kernel = program.kernel(symbol);
  kernel.retain();
  return handle_of(kernel);
}

std::shared_ptr<Function> function_on(Kernel& kernel, const Device& device) {
  return kernel.function(kernel.context().index_of(&device));
}

// The code that runs a launch of `function` with this grid.
Function& code_for(Function& function, const cp_dim3_t& grid) {
  for (const auto& [range, clone] : function.ranges)
    if (range.holds(uint64_t{grid.x} * grid.y * grid.z)) return *clone;
  return function;
}

// This and occupancy() give the worst of a kernel and its ranges' clones, which holds for any launch.
uint64_t property_of(const Function& function, cp_kernel_property_t property) {
  const bool is_limit = property == CP_KERNEL_PROPERTY_MAX_BLOCK_THREADS ||
                        property == CP_KERNEL_PROPERTY_MAX_DYNAMIC_SHARED_BYTES;
  uint64_t worst = function.property(property);
  for (const auto& [range, clone] : function.ranges)
    worst =
        is_limit ? std::min(worst, clone->property(property)) : std::max(worst, clone->property(property));
  return worst;
}

uint32_t occupancy(Function& function, uint64_t block_threads, uint32_t shared_bytes) {
  if (block_threads > property_of(function, CP_KERNEL_PROPERTY_MAX_BLOCK_THREADS) ||
      shared_bytes > property_of(function, CP_KERNEL_PROPERTY_MAX_DYNAMIC_SHARED_BYTES))
    return 0;
  uint32_t blocks = function.occupancy(block_threads, shared_bytes);
  for (const auto& [range, clone] : function.ranges)
    blocks = std::min(blocks, clone->occupancy(block_threads, shared_bytes));
  return blocks;
}

void require_shared(const Device& device, const Function& function, uint64_t shared_bytes) {
  if (const uint64_t most = function.property(CP_KERNEL_PROPERTY_MAX_DYNAMIC_SHARED_BYTES);
      shared_bytes > most) {
    refuse(function, "asks for ", shared_bytes, " bytes of dynamic shared memory; the most on ",
           device.label(), " is ", most);
  }
}

}  // namespace

std::shared_ptr<Function> Kernel::function(uint32_t device) {
  for (;;) {
    const std::shared_ptr<Build> build = program().build_for(device);
    const build::KernelInfo* info = build->find_kernel(symbol());
    if (!info) refuse_absent(device);
    Function& function = build->function(*info);
    functions_[device] = &function;
    if (program().snapshot(device).build == build) return {build, &function};
    forget(device);  // A rebuild came between.
  }
}

void require_fit(const Device& device, Function& function, const cp_launch_desc_t& desc) {
  const Limits& limits = device.info().limits;
  if (is_empty(desc.block))
    refuse(function, "has a block of ", shape(desc.block), "; unused dimensions are 1");
  if (!fits(desc.block, limits.block)) {
    refuse(function, "has a block of ", shape(desc.block), "; the largest on ", device.label(), " is ",
           shape(limits.block));
  }
  const uint64_t threads = uint64_t{desc.block.x} * desc.block.y * desc.block.z;
  if (const uint64_t most = function.property(CP_KERNEL_PROPERTY_MAX_BLOCK_THREADS); threads > most) {
    refuse(function, "has a block of ", threads, " threads; its most on ", device.label(), " is ", most);
  }
  if (!fits(desc.grid, limits.grid)) {
    refuse(function, "has a grid of ", shape(desc.grid), "; the largest on ", device.label(), " is ",
           shape(limits.grid));
  }
  uint64_t shared_bytes = desc.shared_bytes;
  for (uint32_t i = 0; function.has_local_parameters && i < desc.argument_count; ++i) {
    if (desc.arguments[i]) continue;
    require_shared(device, function, desc.argument_sizes[i]);  // So that the sum cannot wrap.
    shared_bytes += desc.argument_sizes[i];
  }
  require_shared(device, function, shared_bytes);
  if (desc.flags & CP_LAUNCH_COOPERATIVE) {
    const uint64_t blocks = uint64_t{desc.grid.x} * desc.grid.y * desc.grid.z;
    const uint64_t most = uint64_t{function.occupancy(threads, desc.shared_bytes)} * limits.compute_units;
    if (blocks > most) {
      refuse(function, "is cooperative with ", blocks, " blocks, but only ", most, " run at once on ",
             device.label());
    }
  }
}

Command record_launch(const OnDevice& owner, Kernel& kernel, const cp_launch_desc_t& desc) {
  owner.context().require_same(kernel.context(), "kernel");
  const std::shared_ptr<Function> held = kernel.function(owner.index());
  const std::shared_ptr<Function> function(held, &code_for(*held, desc.grid));
  require_valid(owner, *function, desc);
  require_fit(owner.device(), *function, desc);
  const auto launch = std::make_shared<const LaunchCopy>(kernel.program(), function, desc);
  return {.enqueue = [launch](Queue& queue) { launch->enqueue(queue); }, .is_launch = true};
}

void launch_with_checks(Queue& queue, Kernel& kernel, const cp_launch_desc_t& desc) {
  require_outside_host_function();
  if (queue.recording() || queue.is_captured()) return queue.submit(record_launch(queue, kernel, desc));
  queue.context().require_same(kernel.context(), "kernel");
  const Activity::Call call(queue.activity());
  Function* known = kernel.known_function(queue.index());
  Function& function = code_for(known ? *known : *kernel.function(queue.index()), desc.grid);
  require_valid(queue, function, desc);
  if (is_empty(desc.grid)) return require_fit(queue.device(), function, desc);
  queue.or_drain([&] { queue.launch(function, desc); });
}

void api::program_get_kernel(Program& program, const char* name, cp_kernel_handle_t& kernel) {
  kernel = hand_out(program, find_symbol(program, name));
}

void api::program_get_kernel_at(Program& program, const void* host_address, cp_kernel_handle_t& kernel) {
  const char* name = program.registrations().kernel_at(host_address);
  if (!name) fail(CP_RESULT_ERROR_NOT_FOUND, program.name(), " registers no kernel at ", host_address);
  program_get_kernel(program, name, kernel);
}

void api::kernel_get_variant(Kernel& kernel, const char* name, cp_kernel_handle_t& variant) {
  const std::string_view base = policy::split_variant(kernel.symbol()).first;
  const std::string symbol = policy::variant_symbol(base, name);
  std::set<std::string_view> known;
  for (const auto& build : kernel.program().builds()) {
    if (build->find_kernel(symbol)) {
      variant = hand_out(kernel.program(), symbol);
      return;
    }
    for (const cp_kernel_info_t& other : build->kernels()) {
      if (*other.variant && policy::split_variant(other.symbol).first == base) known.insert(other.variant);
    }
  }
  fail(CP_RESULT_ERROR_NOT_FOUND, "'", policy::display_name(base), "' has no variant '", name, "'; it has ",
       known.empty() ? "none" : join(known));
}

void api::kernel_get_property(Kernel& kernel, Device& device, cp_kernel_property_t property,
                              uint64_t& value) {
  value = property_of(*function_on(kernel, device), property);
}

void api::kernel_get_occupancy(Kernel& kernel, Device& device, uint32_t block_threads, uint32_t shared_bytes,
                               uint32_t& blocks) {
  if (block_threads == 0) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "block_threads is 0");
  blocks = occupancy(*function_on(kernel, device), block_threads, shared_bytes);
}

void api::kernel_suggest_block_size(Kernel& kernel, Device& device, uint32_t shared_bytes,
                                    uint32_t& block_threads) {
  const std::shared_ptr<Function> held = function_on(kernel, device);
  Function& function = *held;
  require_shared(device, function, shared_bytes);
  const uint32_t step = device.info().limits.warp_size;
  uint64_t most_resident = 0;
  for (uint32_t threads = property_of(function, CP_KERNEL_PROPERTY_MAX_BLOCK_THREADS); threads > 0;
       threads = (threads - 1) / step * step) {
    const uint64_t resident = uint64_t{threads} * occupancy(function, threads, shared_bytes);
    if (resident <= most_resident) continue;
    most_resident = resident;
    block_threads = threads;
  }
  if (most_resident == 0) refuse(function, "does not fit ", device.label(), " at any block size");
}

}  // namespace cp::runtime
