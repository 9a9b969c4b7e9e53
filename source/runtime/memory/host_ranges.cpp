#include "runtime/memory/host_ranges.hpp"

#include <map>
#include <mutex>

#include "runtime/memory/ranges.hpp"
#include "runtime/runtime.hpp"

namespace cp::runtime {
namespace {

struct Registered {
  size_t size;
  std::shared_ptr<Runtime> runtime;  // Kept alive, as the registration ends with the driver's context.
  uint64_t users;
};

struct Table {
  std::mutex mutex;
  std::map<uintptr_t, Registered> ranges;
};

// Never destroyed: static objects may release their programs at any point of the exit.
Table& table() {
  static auto& all = *new Table;
  return all;
}

}  // namespace

HostRange::HostRange(const std::shared_ptr<Runtime>& runtime, void* pointer, size_t size) {
  const std::scoped_lock lock(table().mutex);
  auto& ranges = table().ranges;
  auto found = find_overlap(ranges, address_of(pointer), size);
  if (found == ranges.end()) {
    const cp_memory_info_t known = runtime->describe(pointer);
    if (known.kind == CP_MEMORY_KIND_DEVICE)
      fail(CP_RESULT_ERROR_INVALID_ARGUMENT, pointer, " is device memory, not the host's");
    if (known.base && lies_inside(address_of(pointer), size, address_of(known.base), known.size)) return;
    found = ranges.emplace(address_of(pointer), Registered{size, runtime, 0}).first;
    try {
      runtime->register_host(pointer, size);
    } catch (...) {
      ranges.erase(found);
      throw;
    }
  } else if (!lies_inside(address_of(pointer), size, found->first, found->second.size)) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the ", size, " bytes at ", pointer, " overlap the ",
         found->second.size, " that are registered at ", hex(found->first));
  }
  ++found->second.users;
  start_ = found->first;
}

bool HostRange::covers(const void* pointer) {
  const std::scoped_lock lock(table().mutex);
  return find_overlap(table().ranges, address_of(pointer)) != table().ranges.end();
}

HostRange::~HostRange() {
  if (!start_) return;
  const std::scoped_lock lock(table().mutex);
  const auto found = table().ranges.find(start_);
  if (--found->second.users) return;
  finish("unregistering host memory",
         [&] { found->second.runtime->unregister_host(reinterpret_cast<void*>(start_)); });
  table().ranges.erase(found);
}

}  // namespace cp::runtime
