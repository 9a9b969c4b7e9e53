// The calls with which compilers register code, kernels and variables, and the look-ups by host address.
#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <unordered_map>

#include "frontends/runtime/module.hpp"
#include "frontends/runtime/stream.hpp"

namespace cp::runtime_api {
namespace {

// One registered source file. The files of a device link share their module.
struct File {
  struct Name {
    const void* host_address;
    std::string name;
    bool is_managed = false;  // Programs name it by its storage, which `host_address` points to.
  };

  std::shared_ptr<Module> module;
  const void* wrapper = nullptr;
  std::string library;  // Empty for the executable.
  // A file is unregistered before its last static destructors run, and those may still use it. So it stays
  // until its library is seen to be gone, or another file is registered, which could be at the same
  // addresses.
  bool unregistered = false;
  std::deque<Name> kernels;
  std::deque<Name> variables;
};

// No driver is called under its lock.
struct Registry {
  using Place = std::pair<File*, const File::Name*>;
  using Index = std::unordered_map<const void*, Place>;

  void drop_unregistered(std::vector<std::unique_ptr<File>>& dropped, const File* only = nullptr);
  void update_indexes();

  std::mutex mutex;
  std::vector<std::unique_ptr<File>> files;
  std::unordered_map<uint64_t, std::weak_ptr<Module>> linked_by_id;
  std::vector<std::shared_ptr<Module>> unclaimed_links;  // No file of theirs is registered yet.
  std::atomic<bool> has_unregistered = false;
  bool indexed = false;
  Index kernel_index;
  Index variable_index;
  std::map<std::pair<const void*, int>, Kernel> kernels;
};

void forget(Kernel& kernel) {
  recent_kernel(kernel.address, kernel.device) = nullptr;
  kernel.handle = {};
  kernel.program = {};
  kernel.shared_bytes_allowed = kernel.carveout = -1;
}

void Registry::drop_unregistered(std::vector<std::unique_ptr<File>>& dropped, const File* only) {
  for (auto& file : files) {
    if (!file->unregistered || (only && file.get() != only)) continue;
    for (const File::Name& name : file->kernels) {
      for (auto kernel = kernels.lower_bound({name.host_address, 0});
           kernel != kernels.end() && kernel->first.first == name.host_address; ++kernel) {
        forget(kernel->second);
      }
    }
    dropped.push_back(std::move(file));
    indexed = false;
  }
  std::erase(files, nullptr);
  has_unregistered = std::ranges::any_of(files, &File::unregistered);
}

// Several files register an instance of a template. The first one's serves.
void Registry::update_indexes() {
  if (indexed) return;
  kernel_index.clear();
  variable_index.clear();
  for (const auto& file : files) {
    for (const File::Name& name : file->kernels)
      kernel_index.emplace(name.host_address, Place{file.get(), &name});
    for (const File::Name& name : file->variables) {
      const void* key = name.host_address;
      if (name.is_managed && !file->unregistered) key = *static_cast<const void* const*>(key);
      if (key) variable_index.emplace(key, Place{file.get(), &name});
    }
  }
  indexed = true;
}

std::pair<std::shared_ptr<Module>, std::string> find(Registry::Index Registry::* index, const void* address,
                                                     cudaError_t if_absent, const char* kind) {
  Registry& registry = global<Registry>();
  const std::scoped_lock lock(registry.mutex);
  registry.update_indexes();
  const auto found = (registry.*index).find(address);
  if (found == (registry.*index).end()) refuse(if_absent, cat("no ", kind, " is registered at ", address));
  return {found->second.first->module, found->second.second->name};
}

// Under separate compilation, clang's host code has NAME.static.HASH where device code has
// NAME__static__HASH.
std::string device_spelling(std::string name) {
  for (const std::string word : {"static", "intern"}) {
    if (const size_t place = name.rfind('.' + word + '.'); place != std::string::npos)
      name.replace(place, word.size() + 2, "__" + word + "__");
  }
  return name;
}

// The library that holds an address. Empty for the executable.
std::string library_at(const void* address) {
  Dl_info info{};
  link_map* object = nullptr;
  const bool found = dladdr1(address, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  return found && object ? object->l_name : "";
}

std::shared_ptr<Module> new_module(const Embedded& code, const std::string& library) {
  const char* problem = "";
  if (code.maker == Embedded::Maker::unknown) {
    problem = "its device code has a form that this release of libcp does not know";
  } else if (code.header && code.header->kind == EmbeddedCode::Kind::relocatable) {
    problem =
        "it has relocatable device code, but no device link; link it with cpcc, or add cpcc -dlink's object";
  } else if (code.bytes.empty()) {
    problem = "one of its files has no device code";
  }
  return std::make_shared<Module>(code, library.empty() ? program_invocation_short_name : library, problem);
}

File& file_of(void** handle) {
  require(handle != nullptr, cudaErrorInitializationError);
  return *reinterpret_cast<File*>(handle);
}

void add_name(void** handle, std::deque<File::Name> File::* list, const void* host_address, const char* name,
              bool is_managed = false) {
  Registry& registry = global<Registry>();
  const std::scoped_lock lock(registry.mutex);
  (file_of(handle).*list).push_back({host_address, device_spelling(name), is_managed});
  registry.indexed = false;
}

void add_shared(void** handle, SharedVariable variable) {
  add_name(handle, &File::variables, variable.host_address, variable.name.c_str(),
           variable.kind == CP_VARIABLE_KIND_MANAGED);
  variable.name = device_spelling(variable.name);
  file_of(handle).module->add(std::move(variable));
}

void allocate_managed(void** handle) {
  file_of(handle).module->allocate_managed();
  Registry& registry = global<Registry>();
  const std::scoped_lock lock(registry.mutex);
  registry.indexed = false;
}

bool is_traced() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("TracerPid:")) return trim(line.substr(line.find(':') + 1)) != "0";
  }
  return false;
}

std::vector<std::shared_ptr<Module>> all_modules() {
  Registry& registry = global<Registry>();
  const std::scoped_lock lock(registry.mutex);
  std::vector<std::shared_ptr<Module>> modules;
  for (const auto& file : registry.files) {
    if (!file->unregistered) modules.push_back(file->module);
  }
  return modules;
}

}  // namespace

Kernel& look_up_kernel(const void* address, const Device& device) {
  Registry& registry = global<Registry>();
  const auto publish = [&](Kernel& kernel) -> Kernel& {
    recent_kernel(address, device.number).store(&kernel, std::memory_order_release);
    return kernel;
  };
  {
    const std::scoped_lock lock(registry.mutex);
    const auto found = registry.kernels.find({address, device.number});
    if (found != registry.kernels.end() && found->second.handle) return publish(found->second);
  }
  const auto [module, name] =
      find(&Registry::kernel_index, address, cudaErrorInvalidDeviceFunction, "kernel");
  const Program program = module->program_on(device);
  cp::Kernel handle(fetch<cp_kernel_handle_t>(cpProgramGetKernel, program.get(), name.c_str()));
  const auto info = fetch<cp_kernel_info_t>(cpKernelGetInfo, handle.get(), device.get());
  const std::scoped_lock lock(registry.mutex);
  const auto [entry, added] = registry.kernels.try_emplace({address, device.number});
  Kernel& kernel = entry->second;
  if (added) std::tie(kernel.address, kernel.device) = entry->first;
  if (kernel.handle) return publish(kernel);
  kernel.parameter_sizes.clear();
  for (uint32_t i = 0; i < info.parameter_count; ++i)
    kernel.parameter_sizes.push_back(info.parameters[i].size);
  kernel.program = program;
  kernel.handle = std::move(handle);
  return publish(kernel);
}

Symbol symbol_at(const void* host_address, const Device& device) {
  const auto [module, name] =
      find(&Registry::variable_index, host_address, cudaErrorInvalidSymbol, "device variable");
  return module->variable_on(name, device);
}

Image smallest_image() {
  std::vector<std::shared_ptr<Module>> modules = all_modules();
  const auto size = [](const auto& module) { return module->code().bytes.size(); };
  std::erase_if(modules, [&](const auto& module) { return size(module) == 0; });
  return modules.empty() ? Image() : std::ranges::min(modules, {}, size)->new_image();
}

bool has_code_from(Embedded::Maker maker) {
  return std::ranges::any_of(all_modules(),
                             [&](const auto& module) { return module->code().maker == maker; });
}

void release_closed_libraries() {
  Registry& registry = global<Registry>();
  if (!registry.has_unregistered) return;
  std::vector<std::tuple<const File*, const void*, std::string>> unregistered;
  std::unique_lock lock(registry.mutex);
  for (const auto& file : registry.files) {
    if (file->unregistered) unregistered.emplace_back(file.get(), file->wrapper, file->library);
  }
  lock.unlock();  // library_at() waits for the dynamic loader, which may be registering a file.
  for (const auto& [file, wrapper, library] : unregistered) {
    if (library_at(wrapper) == library) continue;
    std::vector<std::unique_ptr<File>> dropped;
    const std::scoped_lock dropping(registry.mutex);
    registry.drop_unregistered(dropped, file);
  }
}

void reset_modules(const Device& device) {
  release_closed_libraries();
  for (const auto& module : all_modules()) module->forget(device);
  std::vector<cp::Kernel> released_after_the_lock;
  Registry& registry = global<Registry>();
  const std::scoped_lock lock(registry.mutex);
  for (auto& [key, kernel] : registry.kernels) {
    if (kernel.device != device.number) continue;
    released_after_the_lock.push_back(kernel.handle);
    forget(kernel);
  }
}

}  // namespace cp::runtime_api

using namespace cp::runtime_api;

CP_EXPORT void __cpRegisterLinkedCode(const cp::EmbeddedCode* code, const uint64_t* ids, uint64_t id_count) {
  answer([&] {
    const auto module = new_module(read_embedded(code), library_at(code));
    Registry& registry = global<Registry>();
    const std::scoped_lock lock(registry.mutex);
    registry.unclaimed_links.push_back(module);
    for (uint64_t i = 0; i < id_count; ++i) registry.linked_by_id[ids[i]] = module;
  });
}

CP_EXPORT void** __cudaRegisterFatBinary(void* wrapper) {
  File* file = nullptr;
  answer([&] {
    const Embedded code = read_embedded(wrapper);
    const std::string library = library_at(wrapper);
    std::vector<std::unique_ptr<File>> dropped;
    Registry& registry = global<Registry>();
    const std::scoped_lock lock(registry.mutex);
    registry.drop_unregistered(dropped);
    std::shared_ptr<Module> module;
    if (code.header && code.header->kind == cp::EmbeddedCode::Kind::relocatable)
      module = registry.linked_by_id[code.header->id].lock();
    std::erase(registry.unclaimed_links, module);
    if (!module) module = new_module(code, library);
    file = registry.files.emplace_back(new File{module, wrapper, library}).get();
  });
  return reinterpret_cast<void**>(file);
}

CP_EXPORT void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}

CP_EXPORT void __cudaUnregisterFatBinary(void** handle) {
  answer([&] {
    File& file = file_of(handle);
    if (file.library.empty()) return;
    // Its kernels may be using the library's memory.
    if (file.module->is_built()) finish_all_work();
    const std::scoped_lock lock(global<Registry>().mutex);
    global<Registry>().has_unregistered = file.unregistered = true;
  });
}

CP_EXPORT void __cudaRegisterFunction(void** handle, const void* stub, char* /*device_function*/,
                                      const char* name) {
  answer([&] { add_name(handle, &File::kernels, stub, name); });
}

CP_EXPORT void __cudaRegisterVar(void** handle, const void* shadow, char* /*device_address*/,
                                 const char* name) {
  answer([&] { add_name(handle, &File::variables, shadow, name); });
}

CP_EXPORT void __cudaRegisterHostVar(void** handle, const char* name, void* storage, size_t size) {
  answer([&] { add_shared(handle, {name, CP_VARIABLE_KIND_HOST, storage, size}); });
}

CP_EXPORT void __cudaRegisterManagedVar(void** handle, void** pointer, char* /*device_address*/,
                                        const char* name, int /*external*/, size_t size) {
  answer([&] { add_shared(handle, {name, CP_VARIABLE_KIND_MANAGED, pointer, size}); });
}

// nvcc's host code calls this before it first uses a managed variable.
CP_EXPORT char __cudaInitModule(void** handle) {
  return answer([&] { allocate_managed(handle); }) == cudaSuccess;
}

// Clang's host code has no such call, so a managed variable starts the driver here.
CP_EXPORT void __hipRegisterManagedVar(void** handle, void** pointer, void* initial_value, const char* name,
                                       size_t size) {
  if (*pointer == nullptr) *pointer = initial_value;  // The host can go on with this if there is no device.
  answer([&] {
    add_shared(handle, {name, CP_VARIABLE_KIND_MANAGED, pointer, size, initial_value});
    allocate_managed(handle);
  });
}

// For a debugger, which can break in a kernel only once its code is loaded. With none attached it does
// nothing.
CP_EXPORT void __cpLoadDeviceCode() {
  if (!is_traced()) return;
  const cudaError_t last_error = this_thread.last_error;
  for (const auto& module : all_modules()) {
    if (module->code().bytes.empty()) continue;
    answer([&] {
      if (current_device().is_of("host")) module->program_on(current_device());
    });
  }
  this_thread.last_error = last_error;
}
