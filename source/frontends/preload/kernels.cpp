#include "frontends/preload/kernels.hpp"

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <unordered_map>

#include "frontends/preload/ask.hpp"
#include "frontends/preload/hooks.hpp"

namespace cp::preload {
namespace {

// The mutex is never held during a call of the driver or of cpctl.
struct Known {
  std::mutex mutex;
  std::unordered_map<const void*, Image> images;            // By module or library.
  std::map<std::pair<uint64_t, std::string>, Facts> facts;  // By image and symbol.
  std::map<std::string, std::string> originals;             // By a clone's symbol.
  std::set<Kernel> every_kernel;
  std::unordered_map<const void*, const Kernel*> kernels;
};

Known& known() {
  static Known& state = *new Known;  // Never destroyed: static destructors may launch kernels.
  return state;
}

template <class Map, class Key>
std::optional<typename Map::mapped_type> look_up(const Map& map, const Key& key) {
  const std::scoped_lock lock(known().mutex);
  const auto found = map.find(key);
  return found == map.end() ? std::nullopt : std::optional(found->second);
}

// Where a kernel is.
struct Place {
  // The kernel of this name beside it, by the same kind of handle.
  void* sibling(const std::string& name) const {
    CUkernel kernel = nullptr;
    CUfunction function = nullptr;
    const CUresult result = library ? CP_DRIVER(cuLibraryGetKernel)(&kernel, library, name.c_str())
                                    : CP_DRIVER(cuModuleGetFunction)(&function, module, name.c_str());
    if (result != CUDA_SUCCESS)
      stop("the driver does not give the kernel " + name + " (error " + std::to_string(result) + ')');
    return library ? static_cast<void*>(kernel) : function;
  }

  CUlibrary library = nullptr;
  CUmodule module = nullptr;
  const char* symbol = nullptr;
  Image image;
};

std::optional<Place> place_of(void* handle) {
  Place place;
  if (!handle) return std::nullopt;
  const auto function = static_cast<CUfunction>(handle);
  const auto kernel = static_cast<CUkernel>(handle);
  // Nothing but the driver's refusal tells the two kinds of handle apart.
  std::optional<Image> image;
  if (CP_DRIVER(cuFuncGetModule)(&place.module, function) == CUDA_SUCCESS)
    image = look_up(known().images, place.module);
  if (!image && CP_DRIVER(cuKernelGetLibrary)(&place.library, kernel) == CUDA_SUCCESS) {
    image = look_up(known().images, place.library);
  } else {
    place.library = nullptr;
  }
  const CUresult named = place.library ? CP_DRIVER(cuKernelGetName)(&place.symbol, kernel)
                                       : CP_DRIVER(cuFuncGetName)(&place.symbol, function);
  place.image = image.value_or(Image());
  return named == CUDA_SUCCESS ? std::optional(place) : std::nullopt;
}

const auto& facts_of(const Place& place) {
  Known& state = known();
  std::pair<uint64_t, std::string> key(place.image.number, place.symbol);
  std::unique_lock lock(state.mutex);
  if (const auto found = state.facts.find(key); found != state.facts.end()) return *found;
  lock.unlock();
  KernelRequest::Reply reply = ask(KernelRequest{key.first, key.second, current_architecture()});
  lock.lock();
  for (const Clone& clone : reply.clones) state.originals[clone.symbol] = key.second;
  return *state.facts.emplace(std::move(key), std::move(reply)).first;
}

void load_clones_in_context(Kernel& kernel) {
  CP_DRIVER(cuCtxGetCurrent)(&kernel.context);
  for (void* const clone : kernel.clones) {
    CUfunction& function = kernel.functions.emplace_back();
    if (CP_DRIVER(cuKernelGetFunction)(&function, static_cast<CUkernel>(clone)) != CUDA_SUCCESS) {
      kernel.functions.clear();
      return;
    }
  }
}

// Does to a kernel's clones what the program does to the kernel.
template <class Set>
CUresult set_with_clones(void* handle, Set set) {
  const CUresult result = set(handle);
  if (result != CUDA_SUCCESS) return result;
  const Kernel* kernel = recent_slot(handle);
  if (!kernel || kernel->handle != handle) {
    const auto place = place_of(handle);
    kernel = place && place->image.rebuilt ? find_kernel(handle) : nullptr;
  }
  for (size_t index = 0; kernel && index < kernel->clones.size(); ++index) {
    if (const CUresult refused = set(kernel->clones[index])) return refused;
  }
  return result;
}

// A hint may raise the target of PTX. Libraries such as CUB choose their host code by that target, which must
// therefore be the one that the device code was compiled for.
CUresult with_own_ptx_version(CUresult result, int* value, CUfunction_attribute attribute, void* handle) {
  if (result != CUDA_SUCCESS || attribute != CU_FUNC_ATTRIBUTE_PTX_VERSION) return result;
  const auto place = place_of(handle);
  if (place && place->image.rebuilt && place->image.ptx_version)
    *value = static_cast<int>(place->image.ptx_version);
  return result;
}

}  // namespace

void Kernel::tell(uint64_t blocks, bool has_clone) const {
  // cpctl may stop the program, so no other thread's launch may pass before it has answered.
  ask(SizeRequest{image, *symbol, blocks, has_clone});
  facts->told[has_clone] = true;
}

void note_image(const void* handle, const Image& image) {
  const std::scoped_lock lock(known().mutex);
  known().images[handle] = image;
}

void load_in_context(void* handle) {
  const auto kernel = static_cast<CUkernel>(handle);
  CUlibrary library = nullptr;
  CUfunction function = nullptr;
  CUmodule module = nullptr;
  if (CP_DRIVER(cuKernelGetLibrary)(&library, kernel) == CUDA_SUCCESS &&
      CP_DRIVER(cuKernelGetFunction)(&function, kernel) == CUDA_SUCCESS &&
      CP_DRIVER(cuFuncGetModule)(&module, function) == CUDA_SUCCESS)
    note_image(module, look_up(known().images, library).value_or(Image()));
}

const Kernel* find_kernel(void* handle) {
  Known& state = known();
  std::unique_lock lock(state.mutex);
  auto found = state.kernels.find(handle);
  if (found == state.kernels.end()) {
    lock.unlock();
    const auto place = place_of(handle);
    if (!place) return nullptr;
    if (place->library) load_in_context(handle);
    const auto& [key, facts] = facts_of(*place);
    Kernel kernel{handle, {}, place->library != nullptr, key.first, &key.second, &facts, {}};
    for (const Clone& clone : facts.clones) kernel.clones.push_back(place->sibling(clone.symbol));
    if (kernel.in_library && !facts.timed.unit) load_clones_in_context(kernel);
    if (!facts.clones.empty()) kernel.quick = {nullptr, facts.clones[0].first_key, facts.clones[0].last_key};
    lock.lock();
    found = state.kernels.emplace(handle, &*state.every_kernel.insert(std::move(kernel)).first).first;
  }
  recent_slot(handle) = found->second;
  return found->second;
}

void* original_of(void* handle) {
  const auto place = place_of(handle);
  const auto original =
      place && place->image.rebuilt ? look_up(known().originals, place->symbol) : std::nullopt;
  return original ? place->sibling(*original) : handle;
}

void forget_kernels() {
  const std::scoped_lock lock(known().mutex);
  for (const auto& [handle, kernel] : known().kernels) recent_slot(handle) = nullptr;
  known().kernels.clear();
}

CUresult hooks::get_library_module(const Call& call, CUmodule* module, CUlibrary library) {
  const CUresult result = call(module, library);
  if (result == CUDA_SUCCESS) note_image(*module, look_up(known().images, library).value_or(Image()));
  return result;
}

CUresult hooks::get_kernel_function(const Call& call, CUfunction* function, CUkernel kernel) {
  const CUresult result = call(function, kernel);
  if (result != CUDA_SUCCESS) return result;
  const Kernel* const recent = recent_slot(*function);
  if (!recent || recent->handle != *function) load_in_context(kernel);
  return result;
}

CUresult hooks::unload(const Call& call, void* handle) {
  // First, since another thread may get the same handles as soon as the driver has freed them.
  forget_kernels();
  return call(handle);
}

CUresult hooks::set_function_attribute(const Call& call, void* handle, CUfunction_attribute attribute,
                                       int value) {
  return set_with_clones(handle, [&](void* each) { return call(each, attribute, value); });
}

CUresult hooks::set_function_config(const Call& call, void* handle, int config) {
  return set_with_clones(handle, [&](void* each) { return call(each, config); });
}

CUresult hooks::set_kernel_attribute(const Call& call, CUfunction_attribute attribute, int value,
                                     void* handle, CUdevice device) {
  return set_with_clones(handle, [&](void* each) { return call(attribute, value, each, device); });
}

CUresult hooks::set_kernel_config(const Call& call, void* handle, CUfunc_cache config, CUdevice device) {
  return set_with_clones(handle, [&](void* each) { return call(each, config, device); });
}

CUresult hooks::get_function_attribute(const Call& call, int* value, CUfunction_attribute attribute,
                                       void* handle) {
  return with_own_ptx_version(call(value, attribute, handle), value, attribute, handle);
}

CUresult hooks::get_kernel_attribute(const Call& call, int* value, CUfunction_attribute attribute,
                                     void* handle, CUdevice device) {
  return with_own_ptx_version(call(value, attribute, handle, device), value, attribute, handle);
}

}  // namespace cp::preload
