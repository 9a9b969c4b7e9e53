#include "common/runtime.hpp"

#include "runtime/context.hpp"

namespace cp::gpu {

Runtime::~Runtime() {
  for (const auto& events : spare_events_) {
    for (const DriverEvent event : events)
      runtime::finish("releasing a context",
                      [&] { check_release(api.event_destroy(event), "destroying an event"); });
  }
}

void* Runtime::allocate(cp_memory_kind_t kind, size_t size, cp_access_flags_t policy) {
  const Current current(context_);
  void* pointer = nullptr;
  DevicePointer address{};
  const Result result = kind == CP_MEMORY_KIND_PINNED ? api.host_alloc(&pointer, size, host_alloc_flags)
                        : kind == CP_MEMORY_KIND_MANAGED
                            ? api.managed_alloc(&address, size, managed_alloc_flags)
                            : allocate_on_device(&address, size, policy);
  if (result != success) raise(result, cat("allocating ", size, " bytes on ", context_.device().label()));
  return pointer ? pointer : reinterpret_cast<void*>(address);
}

void Runtime::free(cp_memory_kind_t kind, void* pointer, size_t /*size*/) {
  const Current current(context_);
  check_release(
      kind == CP_MEMORY_KIND_PINNED ? api.host_free(pointer) : api.device_free(device_pointer(pointer)),
      "freeing memory");
}

uint64_t Runtime::limit(cp_limit_t which) {
  if (!driver_limits[which]) return UINT64_MAX;
  const Current current(context_);
  size_t value = 0;
  check(api.context_get_limit(&value, *driver_limits[which]), "asking for a limit");
  return value;
}

void Runtime::set_limit(cp_limit_t which, uint64_t value) {
  if (!driver_limits[which]) return;
  const Current current(context_);
  check(api.context_set_limit(*driver_limits[which], value), "setting a limit");
}

cp_memory_info_t Runtime::describe(const void* pointer) {
  const Current current(context_);
  return describe_pointer(pointer);
}

void Runtime::register_host(void* pointer, size_t size) {
  const Current current(context_);
  Result result = api.host_register(pointer, size, host_register_flags);
  // Constant data lies in pages that cannot be pinned for writing.
  if (result != success &&
      api.host_register(pointer, size, host_register_flags | host_register_read_only) == success)
    return;
  if (result != success) raise(result, cat("registering ", size, " bytes of host memory at ", pointer));
}

void Runtime::unregister_host(void* pointer) {
  const Current current(context_);
  check_release(api.host_unregister(pointer), "unregistering host memory");
}

void Runtime::advise(const void* pointer, size_t size, cp_advice_t advice, const runtime::Device* location,
                     const runtime::Context& context) {
  const Current current(context_);
  const auto give = [&](Advice what, const runtime::Device* where) {
    check(advise_range(pointer, size, what, static_cast<const Device*>(where)), "advising on managed memory");
  };
  if (advice == CP_ADVICE_READ_MOSTLY) return give(set_read_mostly, location);
  if (advice == CP_ADVICE_PREFERRED_LOCATION) return give(set_preferred_location, location);
  if (advice == CP_ADVICE_ACCESSED_BY) return give(set_accessed_by, location);
  give(unset_read_mostly, nullptr);
  give(unset_preferred_location, nullptr);
  give(unset_accessed_by, nullptr);
  for (uint32_t index = 0; index < context.size(); ++index) give(unset_accessed_by, &context.device(index));
}

DriverEvent Runtime::take_event(bool timed) {
  {
    const std::scoped_lock lock(events_lock_);
    if (auto& spare = spare_events_[timed]; !spare.empty()) {
      const DriverEvent event = spare.back();
      spare.pop_back();
      return event;
    }
  }
  const Current current(context_);
  DriverEvent event{};
  check(api.event_create(&event, timed ? 0 : event_without_timing), "creating an event");
  return event;
}

void Runtime::return_event(DriverEvent event, bool timed) {
  constexpr size_t most_spare = 1024;
  try {
    const std::scoped_lock lock(events_lock_);
    if (spare_events_[timed].size() < most_spare) return spare_events_[timed].push_back(event);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): there is no room to keep it.
  }
  check_release(api.event_destroy(event), "destroying an event");
}

}  // namespace cp::gpu
