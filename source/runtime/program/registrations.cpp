#include "runtime/program/registrations.hpp"

#include <algorithm>

#include "runtime/memory/ranges.hpp"
#include "runtime/object.hpp"

namespace cp::runtime {

ImageView acquire_view(cp_image_handle_t image) {
  const cp_image_view_t* view = nullptr;
  check_service(loader->acquire_view(image, &view), "reading an image");
  return {view, loader->release_view};
}

Registrations::Registrations(std::vector<ImageView> images) : images_(std::move(images)) {
  for (const ImageView& view : images_) {
    for (uint32_t i = 0; i < view->variable_count; ++i) {
      const cp_registered_variable_t& record = view->variables[i];
      const bool managed = record.kind == CP_VARIABLE_KIND_MANAGED;
      const Registered registered{&record, view.get(), i, managed ? sizeof(void*) : record.size};
      if (variables_.emplace(address_of(record.host_address), registered).second && managed) {
        managed_names_.emplace_back(record.name);
      }
    }
    for (uint32_t i = 0; i < view->kernel_count; ++i)
      kernels_.emplace(view->kernels[i].host_address, view->kernels[i].name);
  }
  std::ranges::sort(managed_names_);
}

const Registrations::Registered* Registrations::variable_at(const void* host_address) const {
  const auto found = find_overlap(variables_, address_of(host_address));
  return found == variables_.end() ? nullptr : &found->second;
}

const char* Registrations::kernel_at(const void* host_address) const {
  const auto found = kernels_.find(host_address);
  return found == kernels_.end() ? nullptr : found->second;
}

}  // namespace cp::runtime
