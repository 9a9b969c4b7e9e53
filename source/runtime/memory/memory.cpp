#include "runtime/memory/memory.hpp"

#include <algorithm>
#include <mutex>

#include "runtime/context.hpp"
#include "runtime/memory/ranges.hpp"
#include "support/api/names.hpp"

namespace cp::runtime {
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

bool is_pooled(cp_memory_kind_t kind, cp_access_flags_t policy) {
  return kind != CP_MEMORY_KIND_MANAGED && !policy;
}

void require_possible(size_t size) {
  if (size > PTRDIFF_MAX / 2) fail(CP_RESULT_ERROR_OUT_OF_MEMORY, "no device has ", size, " bytes");
}

[[noreturn]] void refuse_overlap(const void* pointer, size_t size, const void* other, size_t other_size) {
  fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the ", size, " bytes at ", pointer, " overlap the ", other_size,
       " at ", other, " that the context already knows");
}

}  // namespace

Memory::Memory(Context& context) : context_(context), in_flight_(context.in_flight()) {
  for (uint32_t index = 0; index < context.size(); ++index) {
    pools_.emplace_back(context.device(index).info().limits.memory_bytes);
    const auto& runtime = context.runtime(index);  // An offline device has none.
    if (runtime && !runtime->pools_by_default()) pools_.back().info.limit_bytes = 0;
  }
}

Memory::~Memory() {
  for (const auto& entry : blocks_) finish("freeing a context's memory", [&] { give_back(entry.second); });
}

void Memory::add(Block block) {
  const uintptr_t start = address_of(block.pointer);
  for (auto other = find_overlap(blocks_, start, block.size); other != blocks_.end();
       other = find_overlap(blocks_, start, block.size)) {
    // The driver hands out an imported range's addresses again once its owner has freed it.
    if (block.origin != Block::Origin::allocated || other->second.origin != Block::Origin::imported) {
      refuse_overlap(block.pointer, block.size, other->second.pointer, other->second.used);
    }
    blocks_.erase(other);
  }
  blocks_.emplace(start, std::move(block));
}

Block& Memory::find_start(const void* pointer, bool registered) {
  const auto found = find_overlap(blocks_, address_of(pointer));
  const char* wanted = registered ? "a range that this context registered" : "an allocation of this context";
  if (found == blocks_.end() || !found->second.used ||
      (found->second.origin == Block::Origin::registered) != registered) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, pointer, " is not ", wanted);
  }
  if (found->first != address_of(pointer)) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, pointer, " is ", address_of(pointer) - found->first,
         " bytes into ", wanted, ", not its start");
  }
  return found->second;
}

Block Memory::remove(const Block& block) {
  recent_slot(block.pointer) = nullptr;
  return std::move(blocks_.extract(address_of(block.pointer)).mapped());
}

inline void* Memory::reuse(cp_memory_kind_t kind, uint32_t device, size_t size) {
  const std::scoped_lock lock(lock_);
  Block* block = pools_[device].take(kind, size);
  if (!block) return nullptr;
  recent_slot(block->pointer) = block;
  return block->pointer;
}

void* Memory::allocate_fresh(Block block, cp_access_flags_t policy) {
  Runtime& runtime = *context_.runtime(*block.device);
  block.pointer = runtime.allocate(block.kind, block.size, policy);
  try {
    const std::scoped_lock lock(lock_);
    add({block.pointer, block.size, block.used, block.origin, block.kind, block.device, block.pooled});
    if (block.pooled) pools_[*block.device].count_fresh(blocks_.at(address_of(block.pointer)));
  } catch (...) {
    runtime.free(block.kind, block.pointer, block.size);
    throw;
  }
  return block.pointer;
}

void Memory::with_room(size_t size, const std::function<void()>& allocate) {
  require_possible(size);
  try {
    return allocate();
  } catch (const Error& error) {
    if (error.code() != CP_RESULT_ERROR_OUT_OF_MEMORY) throw;
  }
  // Devices may share their memory, as the host's do, so every pool gives its own back.
  wait_for_pending();
  context_.collect();
  for (uint32_t index = 0; index < context_.size(); ++index) evict(index, 0);
  allocate();
}

void* Memory::allocate(cp_memory_kind_t kind, uint32_t device, size_t size, cp_access_flags_t policy) {
  void* pointer = is_pooled(kind, policy) ? reuse(kind, device, size) : nullptr;
  return pointer ? pointer : allocate_anew(kind, device, size, policy);
}

void* Memory::allocate_anew(cp_memory_kind_t kind, uint32_t device, size_t size, cp_access_flags_t policy) {
  require_possible(size);
  const bool pooled = is_pooled(kind, policy);
  size_t capacity = size;
  collect();
  limit_pending(device);
  if (pooled) {
    if (void* pointer = reuse(kind, device, size)) return pointer;
    const std::scoped_lock lock(lock_);
    capacity = pools_[device].capacity_for(size);
  }
  void* pointer = nullptr;
  with_room(size, [&] {
    // The second try asks for no more than is needed.
    pointer = allocate_fresh(
        {nullptr, std::exchange(capacity, size), size, Block::Origin::allocated, kind, device, pooled},
        policy);
  });
  return pointer;
}

void* Memory::add_shared(std::unique_ptr<Sharing> sharing, uint32_t device, size_t size) {
  void* pointer = sharing->memory->pointer;
  const std::scoped_lock lock(lock_);
  add({pointer, size, size, Block::Origin::allocated, CP_MEMORY_KIND_DEVICE, device});
  blocks_.at(address_of(pointer)).sharing = std::move(sharing);
  return pointer;
}

const Sharing* Memory::sharing_of(const void* start) {
  const std::scoped_lock lock(lock_);
  return find_start(start, false).sharing.get();
}

const Sharing* Memory::sharing_around(const void* pointer) const {
  const std::scoped_lock lock(lock_);
  const auto found = find_overlap(blocks_, address_of(pointer));
  return found == blocks_.end() ? nullptr : found->second.sharing.get();
}

const void* Memory::find_import(std::string_view ticket) {
  std::unique_lock lock(lock_);
  const auto find = [&] {
    return std::ranges::find_if(blocks_, [&](const auto& entry) {
      return entry.second.sharing && entry.second.sharing->ticket == ticket;
    });
  };
  auto found = find();
  // An import that was freed in a queue stays mapped for a while, and a driver maps a ticket only once.
  if (found != blocks_.end() && !found->second.used) {
    lock.unlock();
    wait_for_pending();
    lock.lock();
    found = find();
  }
  return found == blocks_.end() ? nullptr : found->second.pointer;
}

cp_pool_info_t Memory::pool_info(uint32_t device) {
  collect();
  const std::scoped_lock lock(lock_);
  return pools_[device].info;
}

void Memory::set_pool_limit(uint32_t device, uint64_t bytes) {
  {
    const std::scoped_lock lock(lock_);
    pools_[device].info.limit_bytes = bytes;
  }
  trim(device, bytes);
}

void Memory::trim(uint32_t device, uint64_t keep_bytes) {
  context_.collect();
  evict(device, keep_bytes);
}

void Memory::import(void* pointer, size_t size) {
  const cp_memory_info_t info = describe(pointer);
  if (info.kind == CP_MEMORY_KIND_PAGEABLE)
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, pointer, " is not memory that the driver knows");
  require_inside(pointer, size, info, "the import");
  std::optional<uint32_t> device;
  if (info.device) device = context_.index_of(&selected<Device>(info.device));
  const std::scoped_lock lock(lock_);
  add({pointer, size, size, Block::Origin::imported, info.kind, device});
}

void Memory::register_host(void* pointer, size_t size) {
  require_addressable(pointer, size, "the range");
  if (const auto known = find(pointer)) refuse_overlap(pointer, size, known->base, known->size);
  HostRange registration(context_.runtime(0), pointer, size);
  const std::scoped_lock lock(lock_);
  add({pointer, size, size, Block::Origin::registered, CP_MEMORY_KIND_REGISTERED, {}});
  blocks_.at(address_of(pointer)).registration = std::move(registration);
}

// Describes a known address. Freed memory is an error if `name` is given, and otherwise "pageable".
std::optional<cp_memory_info_t> Memory::find(const void* pointer, const char* name) const {
  const std::scoped_lock lock(lock_);
  const auto found = find_overlap(blocks_, address_of(pointer));
  if (found == blocks_.end()) return std::nullopt;
  const Block& block = found->second;
  if (!block.used && name) fail(CP_RESULT_ERROR_OUT_OF_BOUNDS, name, " is in memory that has been freed");
  if (!name && address_of(pointer) - found->first >= block.used)
    return cp_memory_info_t{CP_MEMORY_KIND_PAGEABLE};
  const bool on_device = block.kind == CP_MEMORY_KIND_DEVICE && block.device;
  return cp_memory_info_t{block.kind, on_device ? context_.devices()[*block.device] : nullptr, block.pointer,
                          block.used};
}

cp_memory_info_t Memory::describe(const void* pointer) const {
  if (!pointer) return {CP_MEMORY_KIND_PAGEABLE};
  if (const auto known = find(pointer)) return *known;
  cp_memory_info_t info = context_.runtime(0)->describe(pointer);
  if (info.kind == CP_MEMORY_KIND_PINNED && HostRange::covers(pointer)) info.kind = CP_MEMORY_KIND_REGISTERED;
  if (!std::ranges::count(context_.devices(), info.device)) info.device = nullptr;
  return info;
}

bool Memory::owns(const void* pointer) const {
  const std::scoped_lock lock(lock_);
  const auto found = find_overlap(blocks_, address_of(pointer));
  return found != blocks_.end() && !found->second.is_borrowed();
}

void Memory::require_in_bounds(const void* pointer, size_t size, const char* name) const {
  if (const auto known = find(pointer, name)) require_inside(pointer, size, *known, name);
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

}  // namespace cp::runtime
