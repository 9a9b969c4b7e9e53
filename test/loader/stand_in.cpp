// An adapter that prints what the loader does with it. Tests copy it under several names, and the name
// chooses its quirk.
#include <cp/adapter.h>
#include <dlfcn.h>

#include <cstddef>
#include <cstdio>
#include <string>

struct cp_device_s : cp_handle_base_t {};
struct cp_context_s : cp_handle_base_t {};
struct cp_program_s : cp_handle_base_t {};

namespace {

const cp_loader_interface_t* loader;
cp_device_s devices[3];
const cp_device_handle_t handles[] = {&devices[0], &devices[1], &devices[2]};
cp_context_s the_context;
cp_program_s the_program;

std::string own_name() {
  Dl_info info{};
  dladdr(&devices, &info);
  const std::string path = info.dli_fname;
  const size_t start = path.rfind("libcp_adapter_") + std::string("libcp_adapter_").size();
  std::string name = path.substr(start, path.size() - start - std::string(".so").size());
  std::printf("loaded %s\n", name.c_str());
  return name;
}

const std::string name = own_name();

cp_result_t list_devices(bool named, uint32_t* count, const cp_device_handle_t** list) {
  std::printf("started %s%s\n", name.c_str(), named ? " by name" : "");
  loader->log(CP_LOG_LEVEL_INFO, "a remark");
  if (name == "absent") return loader->set_error(CP_RESULT_ERROR_NOT_FOUND, "list_devices", "no card shows");
  if (name == "broken")
    return loader->set_error(CP_RESULT_ERROR_DRIVER, "list_devices", "the driver said 999");
  for (cp_device_s& device : devices) device.dispatch = name == "unmarked" ? nullptr : loader->dispatch;
  *count = 3;
  *list = handles;
  return CP_RESULT_SUCCESS;
}

cp_result_t get_property(cp_device_handle_t device, cp_device_property_t property, uint64_t* value) {
  const cp_device_type_t type = name == "gpu" ? CP_DEVICE_TYPE_GPU : CP_DEVICE_TYPE_CPU;
  *value = property == CP_DEVICE_PROPERTY_TYPE ? ptrdiff_t{type} : device - devices;
  return CP_RESULT_SUCCESS;
}

cp_result_t get_string(cp_device_handle_t /*device*/, cp_device_string_t /*string*/, const char** value) {
  *value = name.c_str();
  return CP_RESULT_SUCCESS;
}

cp_result_t create_context(uint32_t /*count*/, const cp_device_handle_t* /*list*/,
                           cp_context_handle_t* made) {
  *made = &(the_context = {{loader->dispatch}});
  return CP_RESULT_SUCCESS;
}

cp_result_t create_program(cp_context_handle_t /*context*/, uint32_t /*count*/,
                           const cp_image_handle_t* images, cp_program_handle_t* made) {
  const cp_image_view_t* view = nullptr;
  if (const cp_result_t result = loader->acquire_view(images[0], &view)) return result;
  std::printf("format %d, %zu bytes\n", view->format, view->size);
  loader->release_view(view);
  *made = &(the_program = {{loader->dispatch}});
  return CP_RESULT_SUCCESS;
}

cp_result_t build(cp_program_handle_t /*program*/, uint32_t /*count*/, const cp_build_desc_t* desc) {
  for (uint32_t i = 0; i < desc->policy_file_count; ++i) {
    std::printf("policy file %s: %s\n", desc->policy_files[i].path, desc->policy_files[i].text);
  }
  return CP_RESULT_SUCCESS;
}

}  // namespace

cp_result_t cpAdapterInit(const cp_loader_interface_t* given, const cp_adapter_interface_t** adapter) {
  loader = given;
  if (name == "unwilling") return given->set_error(CP_RESULT_ERROR_UNAVAILABLE, "cpAdapterInit", "not today");
  // An adapter from a later release has slots that this loader does not know.
  static struct {
    cp_dispatch_t known{.DeviceGetProperty = get_property,
                        .DeviceGetString = get_string,
                        .ContextCreate = create_context,
                        .ProgramCreate = create_program,
                        .ProgramBuild = build};
    void* later[64] = {};
  } table;
  static const cp_feature_t features[] = {static_cast<cp_feature_t>(1000), CP_FEATURE_OPERAND_POLICIES};
  static const cp_adapter_interface_t interface{
      .version = name == "future"        ? given->version + 1
                 : name == "unversioned" ? 0
                                         : given->version,
      .feature_count = name == "plain" ? 1U : 2U,
      .features = features,
      .table_size = name == "short" ? offsetof(cp_dispatch_t, ProgramBuild) : sizeof table,
      .table = name == "tableless" ? nullptr : &table.known,
      .list_devices = list_devices};
  *adapter = &interface;
  return CP_RESULT_SUCCESS;
}
