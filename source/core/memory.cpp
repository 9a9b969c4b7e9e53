#include "core/memory.hpp"

#include <algorithm>
#include <mutex>

#include "api/names.hpp"
#include "core/context.hpp"
#include "core/ranges.hpp"
#include "generated/core_api.hpp"

namespace cp::core {
namespace {

void require_inside(const void* pointer, size_t size, const cp_memory_info_t& info, const char* name) {
  if (lies_inside(address_of(pointer), size, address_of(info.base), info.size)) return;
  fail(CP_RESULT_ERROR_OUT_OF_BOUNDS, name, " needs ", size, " bytes at offset ",
       address_of(pointer) - address_of(info.base), " of an allocation of ", info.size, " bytes");
}

void require_addressable(const void* pointer, size_t size, const char* name) {
  if (size > UINTPTR_MAX - address_of(pointer)) {
    fail(CP_RESULT_ERROR_OUT_OF_BOUNDS, name, " needs ", size, " bytes at ", pointer,
         ", past the end of all memory");
  }
}

void require_policy(const Device& device, const cp_memory_desc_t& desc) {
  const cp_access_flags_t offered = device.info().allocation_policies;
  if (desc.kind != CP_MEMORY_KIND_DEVICE)
    fail(CP_RESULT_ERROR_UNSUPPORTED, "only device memory takes a policy");
  if (desc.policy & ~offered) {
    fail(CP_RESULT_ERROR_UNSUPPORTED, "an allocation on ", device.label(), " cannot be ",
         policy::flags_to_string(desc.policy & ~offered), "; it offers ", policy::flags_to_string(offered));
  }
}

}  // namespace

Memory::~Memory() {
  for (const auto& entry : blocks_) {
    finish("freeing a context's memory",
           [&] { give_back(reinterpret_cast<void*>(entry.first), entry.second); });
  }
}

void Memory::give_back(void* pointer, const Block& block) const {
  if (block.origin == Origin::allocated)
    context_.runtime(block.device.value_or(0))->free(block.kind, pointer, block.size);
}

void Memory::add(void* pointer, Block block) {
  const std::scoped_lock lock(mutex_);
  for (auto other = find_overlap(blocks_, address_of(pointer), block.size); other != blocks_.end();
       other = find_overlap(blocks_, address_of(pointer), block.size)) {
    // The driver hands out an imported range's addresses again once its owner has freed it.
    if (block.origin != Origin::allocated || other->second.origin != Origin::imported) {
      fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the ", block.size, " bytes at ", pointer, " overlap the ",
           other->second.size, " at ", hex(other->first), " that the context already knows");
    }
    blocks_.erase(other);
  }
  blocks_.emplace(address_of(pointer), std::move(block));
}

Memory::Block Memory::take(void* pointer, bool registered) {
  const std::scoped_lock lock(mutex_);
  const auto found = find_overlap(blocks_, address_of(pointer));
  const char* wanted = registered ? "a range that this context registered" : "an allocation of this context";
  if (found == blocks_.end() || (found->second.origin == Origin::registered) != registered) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, pointer, " is not ", wanted);
  }
  if (found->first != address_of(pointer)) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, pointer, " is ", address_of(pointer) - found->first,
         " bytes into ", wanted, ", not its start");
  }
  return std::move(blocks_.extract(found).mapped());
}

void* Memory::allocate(cp_memory_kind_t kind, uint32_t device, size_t size, cp_access_flags_t policy) {
  if (size > PTRDIFF_MAX / 2) fail(CP_RESULT_ERROR_OUT_OF_MEMORY, "no device has ", size, " bytes");
  Runtime& runtime = *context_.runtime(device);
  void* pointer = runtime.allocate(kind, size, policy);
  try {
    add(pointer, {size, Origin::allocated, kind, device, {}});
  } catch (...) {
    runtime.free(kind, pointer, size);
    throw;
  }
  return pointer;
}

void Memory::free(void* pointer) { give_back(pointer, take(pointer, false)); }

void Memory::import(void* pointer, size_t size) {
  const cp_memory_info_t info = describe(pointer);
  if (info.kind == CP_MEMORY_KIND_PAGEABLE) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, pointer, " is not memory that the driver knows");
  }
  require_inside(pointer, size, info, "the import");
  std::optional<uint32_t> device;
  if (info.device) device = context_.index_of(&selected<Device>(info.device));
  add(pointer, {size, Origin::imported, info.kind, device, {}});
}

void Memory::register_host(void* pointer, size_t size) {
  require_addressable(pointer, size, "the range");
  if (const auto known = find(pointer)) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the ", size, " bytes at ", pointer, " overlap the ", known->size,
         " at ", known->base, " that the context already knows");
  }
  add(pointer, {size,
                Origin::registered,
                CP_MEMORY_KIND_REGISTERED,
                {},
                HostRange(context_.runtime(0), pointer, size)});
}

void Memory::unregister_host(void* pointer) { take(pointer, true); }

std::optional<cp_memory_info_t> Memory::find(const void* pointer) const {
  const std::shared_lock lock(mutex_);
  const auto found = find_overlap(blocks_, address_of(pointer));
  if (found == blocks_.end()) return std::nullopt;
  const Block& block = found->second;
  const bool on_device = block.kind == CP_MEMORY_KIND_DEVICE && block.device;
  return cp_memory_info_t{block.kind, on_device ? context_.devices()[*block.device] : nullptr,
                          reinterpret_cast<void*>(found->first), block.size};
}

cp_memory_info_t Memory::describe(const void* pointer) const {
  if (!pointer) return {CP_MEMORY_KIND_PAGEABLE};
  if (const auto known = find(pointer)) return *known;
  cp_memory_info_t info = context_.runtime(0)->describe(pointer);
  if (info.kind == CP_MEMORY_KIND_PINNED && HostRange::covers(pointer)) info.kind = CP_MEMORY_KIND_REGISTERED;
  if (!std::ranges::count(context_.devices(), info.device)) info.device = nullptr;
  return info;
}

void Memory::require_in_bounds(const void* pointer, size_t size, const char* name) const {
  if (const auto known = find(pointer)) require_inside(pointer, size, *known, name);
  require_addressable(pointer, size, name);
}

void Memory::require_managed(const void* pointer, size_t size) const {
  const cp_memory_info_t info = describe(pointer);
  if (info.kind != CP_MEMORY_KIND_MANAGED) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, pointer, " is not managed memory, but ",
         enum_name("cp_memory_kind_t", info.kind));
  }
  require_inside(pointer, size, info, "the range");
}

void api::mem_alloc(Context& context, size_t size, const cp_memory_desc_t* desc, void*& pointer) {
  const cp_memory_desc_t wanted = desc ? *desc : cp_memory_desc_t{};
  if (wanted.kind == CP_MEMORY_KIND_REGISTERED || wanted.kind == CP_MEMORY_KIND_PAGEABLE) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, enum_name("cp_memory_kind_t", wanted.kind),
         " cannot be allocated");
  }
  const uint32_t device = context.index_of(unwrap_optional<Device>(wanted.device, "desc->device"));
  if (wanted.policy) require_policy(context.device(device), wanted);
  if (size) pointer = context.memory().allocate(wanted.kind, device, size, wanted.policy);
}

void api::mem_free(Context& context, void* pointer) {
  if (pointer) context.memory().free(pointer);
}

void api::mem_get_info(Context& context, const void* pointer, cp_memory_info_t& info) {
  info = context.memory().describe(pointer);
}

void api::mem_register(Context& context, void* pointer, size_t size) {
  if (size == 0) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "size is 0");
  context.memory().register_host(pointer, size);
}

void api::mem_unregister(Context& context, void* pointer) { context.memory().unregister_host(pointer); }

void api::mem_advise(Context& context, const void* pointer, size_t size, cp_advice_t advice,
                     Device* location) {
  const uint32_t index = context.index_of(location);
  if (size == 0) return;
  context.memory().require_managed(pointer, size);
  context.runtime(index)->advise(pointer, size, advice, location, context);
}

void api::mem_import_native(Context& context, uint64_t native, size_t size, void*& pointer) {
  if (size == 0) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "size is 0");
  context.memory().import(reinterpret_cast<void*>(native), size);
  pointer = reinterpret_cast<void*>(native);
}

void api::mem_get_native(Context& context, const void* pointer, uint64_t& native) {
  if (context.memory().describe(pointer).kind == CP_MEMORY_KIND_PAGEABLE &&
      !context.has(CP_FEATURE_PAGEABLE_ACCESS)) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, pointer, " is pageable memory, which kernels cannot reach");
  }
  native = address_of(pointer);  // Every device that libcp lists shares the host's address space.
}

}  // namespace cp::core
