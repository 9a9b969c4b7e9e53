#include "loader/image.hpp"

#include <cstring>
#include <mutex>

#include "generated/loader_api.hpp"
#include "loader/dispatch.hpp"
#include "loader/format.hpp"
#include "loader/name_index.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"

namespace cp::loader {
namespace {

struct Code {
  std::string name;
  cp_format_t format;
  std::string bytes;
};

using Registrations = std::vector<std::shared_ptr<Registration>>;

struct View : cp_image_view_t {
  std::shared_ptr<const Code> code;
  Registrations held_variables;
  Registrations held_kernels;
  std::vector<cp_registered_variable_t> variable_records;
  std::vector<cp_registered_kernel_t> kernel_records;
};

// The one lock over the registry, the images' counts and their registrations.
class Locked {
 public:
  Registry& registry() const { return state().registry; }

 private:
  struct State {
    std::mutex mutex;
    Registry registry;
  };
  // Never destroyed: static objects release their images at any point of the exit.
  static State& state() {
    static auto& all = *new State;
    return all;
  }
  ForkHazard hazard_;
  std::scoped_lock<std::mutex> lock_{state().mutex};
};

}  // namespace
}  // namespace cp::loader

struct cp_image_s {
  std::shared_ptr<const cp::loader::Code> code;
  uint64_t references = 1;
  cp::Features features = 0;
  cp::loader::Registrations variables;
  cp::loader::Registrations kernels;
  cp::loader::NameIndex names{};
};

namespace cp::loader {
namespace {

void add(cp_image_s& image, std::shared_ptr<Registration> wanted, Features features) {
  if (wanted->name.empty()) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the name is empty");
  const Locked locked;
  const Registration*& known = image.names.slot_for(wanted->name).registration;
  if (known && known->host_address != wanted->host_address) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, image.code->name, " already registers '", wanted->name, "' at ",
         known->host_address);
  }
  const auto added = locked.registry().add(std::move(wanted), &image);
  if (known) return;
  try {
    (added->is_kernel ? image.kernels : image.variables).push_back(added);
  } catch (const std::bad_alloc&) {
    locked.registry().remove(*added, &image);
    throw;
  }
  image.features |= features;
  known = added.get();
}

}  // namespace

void api::image_create(const cp_image_desc_t& desc, cp_image_handle_t& image) {
  if (!desc.data && !desc.path) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "an image needs data or a path");
  if (!desc.data && desc.size)
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "size is ", desc.size, ", but data is NULL");
  auto code = std::make_shared<Code>();
  code->name = desc.path && *desc.path ? desc.path : "image";
  const auto* data = static_cast<const char*>(desc.data);
  const size_t size = data && !desc.size ? std::strlen(data) : desc.size;
  image_limit.check(size, code->name);
  code->bytes = data ? std::string(data, size) : read_file(desc.path, image_limit);
  code->format = settle_format(code->bytes, desc.format, code->name);
  image = new cp_image_s{std::move(code)};
}

void api::image_retain(cp_image_handle_t image) {
  const Locked locked;
  ++image->references;
}

void api::image_release(cp_image_handle_t image) {
  {
    const Locked locked;
    if (--image->references) return;
    for (const auto& variable : image->variables) locked.registry().remove(*variable, image);
    for (const auto& kernel : image->kernels) locked.registry().remove(*kernel, image);
  }
  delete image;
}

void api::image_register_variable(cp_image_handle_t image, const cp_variable_desc_t& desc) {
  if (desc.size == 0) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the size of '", desc.name, "' is 0");
  const bool managed = desc.kind == CP_VARIABLE_KIND_MANAGED;
  if (desc.initial_value && !managed) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "'", desc.name,
         "' has an initial_value, which only a managed variable takes");
  }
  auto variable = std::make_shared<Registration>();
  variable->name = desc.name;
  variable->kind = desc.kind;
  variable->host_address = desc.host_address;
  variable->size = desc.size;
  if (desc.initial_value)
    variable->initial_value.assign(static_cast<const char*>(desc.initial_value), desc.size);
  Features features = bit(CP_FEATURE_VARIABLES);
  if (managed) features |= bit(CP_FEATURE_MANAGED_VARIABLES);
  if (desc.kind == CP_VARIABLE_KIND_HOST) features |= bit(CP_FEATURE_HOST_VARIABLES);
  add(*image, std::move(variable), features);
}

void api::image_register_kernel(cp_image_handle_t image, const char* name, const void* host_address) {
  auto kernel = std::make_shared<Registration>();
  kernel->name = name;
  kernel->is_kernel = true;
  kernel->host_address = const_cast<void*>(host_address);
  add(*image, std::move(kernel), bit(CP_FEATURE_VARIABLES));
}

void api::image_init_managed(cp_image_handle_t image, cp_context_handle_t context) {
  const Locked locked;
  for (const auto& variable : image->variables) {
    if (variable->kind == CP_VARIABLE_KIND_MANAGED) variable->managed_storage(context);
  }
}

void api::get_image_at(const void* host_address, cp_image_handle_t& image) {
  const Locked locked;
  const Registration* found = locked.registry().find(host_address);
  if (!found) fail(CP_RESULT_ERROR_NOT_FOUND, "no live image has registered the host address ", host_address);
  image = found->image;
  ++image->references;
}

Features features_used(cp_image_handle_t image) {
  const Locked locked;
  return image->features;
}

cp_result_t acquire_view(cp_image_handle_t image, const cp_image_view_t** view) noexcept try {
  auto made = std::make_unique<View>();
  const Locked locked;
  made->code = image->code;
  made->held_variables = image->variables;
  made->held_kernels = image->kernels;
  for (const auto& variable : image->variables) {
    made->variable_records.push_back({variable->name.c_str(), variable->kind, variable->host_address,
                                      variable->size, !variable->initial_value.empty()});
  }
  for (const auto& kernel : image->kernels)
    made->kernel_records.push_back({kernel->name.c_str(), kernel->host_address});
  const Code& code = *image->code;
  static_cast<cp_image_view_t&>(*made) = {code.name.c_str(),
                                          code.format,
                                          code.bytes.c_str(),
                                          code.bytes.size(),
                                          static_cast<uint32_t>(made->variable_records.size()),
                                          made->variable_records.data(),
                                          static_cast<uint32_t>(made->kernel_records.size()),
                                          made->kernel_records.data()};
  *view = made.release();
  return CP_RESULT_SUCCESS;
} catch (...) {
  return report("acquire_view");
}

void release_view(const cp_image_view_t* view) noexcept { delete static_cast<const View*>(view); }

cp_result_t get_managed(const cp_image_view_t* view, uint32_t variable, cp_context_handle_t context,
                        void** storage) noexcept try {
  const Locked locked;
  *storage = static_cast<const View*>(view)->held_variables.at(variable)->managed_storage(context);
  return CP_RESULT_SUCCESS;
} catch (...) {
  return report("get_managed");
}

}  // namespace cp::loader
