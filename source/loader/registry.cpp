#include "loader/registry.hpp"

#include <algorithm>
#include <cstring>

#include "loader/dispatch.hpp"
#include "support/api/names.hpp"
#include "support/error.hpp"

namespace cp::loader {
namespace {

uintptr_t start_of(const Registration& registration) {
  return reinterpret_cast<uintptr_t>(registration.host_address);
}

// What a managed variable has at its host address is a pointer.
size_t extent_of(const Registration& registration) {
  return registration.kind == CP_VARIABLE_KIND_MANAGED ? sizeof(void*)
                                                       : std::max<size_t>(registration.size, 1);
}

std::string describe(const Registration& registration) {
  if (registration.is_kernel)
    return cat("the kernel '", registration.name, "' at ", registration.host_address);
  return cat("'", registration.name, "' (", registration.size, " bytes at ", registration.host_address, ", ",
             enum_name("cp_variable_kind_t", registration.kind), ')');
}

}  // namespace

Registration::~Registration() {
  if (!storage) return;
  routes.MemFree(storage_context, storage);
  routes.ContextRelease(storage_context);
}

void* Registration::managed_storage(cp_context_handle_t context) {
  if (!context) return storage;
  if (storage) {
    if (&tables_of(context) != &tables_of(storage_context)) {
      fail(CP_RESULT_ERROR_UNSUPPORTED, "the managed variable '", name, "' lives in memory of the ",
           tables_of(storage_context).name, " adapter, which ", tables_of(context).name, " cannot share");
    }
    return storage;
  }
  require_declared(tables_of(context), bit(CP_FEATURE_MANAGED_VARIABLES));
  const cp_memory_desc_t managed{nullptr, CP_MEMORY_KIND_MANAGED};
  check(routes.MemAlloc(context, size, &managed, &storage));
  routes.ContextRetain(context);
  storage_context = context;
  std::memset(storage, 0, size);
  std::memcpy(storage, initial_value.data(), initial_value.size());
  if (image) std::memcpy(host_address, &storage, sizeof storage);
  return storage;
}

std::shared_ptr<Registration> Registry::add(std::shared_ptr<Registration> wanted, cp_image_handle_t image) {
  const uintptr_t start = start_of(*wanted);
  if (extent_of(*wanted) > UINTPTR_MAX - start) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, describe(*wanted), " passes the end of the address space");
  }
  const auto after = by_address_.lower_bound(start + extent_of(*wanted));
  if (after != by_address_.begin()) {
    const std::shared_ptr<Registration>& other = std::prev(after)->second.registration;
    if (std::prev(after)->second.end > start) {
      if (start_of(*other) != start || other->name != wanted->name || other->size != wanted->size ||
          other->kind != wanted->kind || other->is_kernel != wanted->is_kernel) {
        fail(CP_RESULT_ERROR_INVALID_ARGUMENT, describe(*wanted), " overlaps the registration of ",
             describe(*other));
      }
      if (!wanted->initial_value.empty() && wanted->initial_value != other->initial_value) {
        if (!other->initial_value.empty() || other->storage) {
          fail(CP_RESULT_ERROR_INVALID_ARGUMENT, describe(*wanted), " already has another initial value");
        }
        other->initial_value = wanted->initial_value;
      }
      if (other->image != image && !std::ranges::count(other->later_images, image))
        other->later_images.push_back(image);
      return other;
    }
  }
  wanted->image = image;
  by_address_.emplace_hint(after, start, Entry{start + extent_of(*wanted), wanted});
  return wanted;
}

void Registry::remove(Registration& registration, cp_image_handle_t image) noexcept {
  std::vector<cp_image_handle_t>& later = registration.later_images;
  if (registration.image == image) {
    registration.image = later.empty() ? nullptr : later.front();
    image = registration.image;
  }
  std::erase(later, image);
  if (!registration.image) by_address_.erase(start_of(registration));
}

const Registration* Registry::find(const void* host_address) const {
  const auto address = reinterpret_cast<uintptr_t>(host_address);
  const auto after = by_address_.upper_bound(address);
  if (after == by_address_.begin()) return nullptr;
  const Entry& candidate = std::prev(after)->second;
  return address < candidate.end ? candidate.registration.get() : nullptr;
}

}  // namespace cp::loader
