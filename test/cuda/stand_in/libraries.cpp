// CUDA's calls about libraries. A library is a module for each device, loaded when it is first needed.
#include <map>

#include "modules.hpp"
#include "support/files.hpp"

using namespace stand_in;

struct CUlib_st {
  std::string image;
  std::map<int, CUmodule> modules;
  std::map<std::string, CUkernel> kernels;
};

struct CUkern_st {
  CUlibrary library;
  std::string name;
};

namespace {

std::mutex mutex;  // Guards what all libraries hold.

CUmodule module_of(CUlibrary handle) {
  CUlib_st& library = Live<CUlib_st>::get(handle);
  const std::scoped_lock lock(mutex);
  Call entry{"", std::max(current_device(), 0), ""};
  if (!library.modules.contains(entry.device))
    library.modules[entry.device] = load_module(library.image, entry);
  return library.modules[entry.device];
}

const CUkern_st& kernel_of(CUkernel handle) {
  expect(Live<CUkern_st>::has(handle), CUDA_ERROR_INVALID_HANDLE);
  return *handle;
}

CUfunction function_of(CUkernel kernel) {
  return function_in(module_of(kernel_of(kernel).library), kernel->name.c_str());
}

}  // namespace

CUfunction stand_in::function_for(CUfunction handle) {
  return Live<CUkern_st>::has(handle) ? function_of(reinterpret_cast<CUkernel>(handle)) : handle;
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option*, void**, unsigned,
                           CUlibraryOption*, void**, unsigned) {
  return call("cuLibraryLoadData", plain, [&](Call&) {
    Live<CUlib_st>::add(library, std::make_unique<CUlib_st>()).image = extent_of(image);
  });
}
CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option*, void**, unsigned,
                               CUlibraryOption*, void**, unsigned) {
  if (!cp::is_file(path)) return CUDA_ERROR_FILE_NOT_FOUND;
  return cuLibraryLoadData(library, cp::read_file(path).c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
}
CUresult cuLibraryUnload(CUlibrary handle) {
  return call("cuLibraryUnload", gives_back, [&](Call&) {
    const auto library = Live<CUlib_st>::take(handle);
    for (const auto& [name, kernel] : library->kernels) Live<CUkern_st>::take(kernel);
    for (const auto& [device, module] : library->modules) unload_module(module);
  });
}
CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return call("cuLibraryGetModule", needs_context, [&](Call&) { *module = module_of(library); });
}
CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* size, CUlibrary library, const char* name) {
  CUmodule module = nullptr;
  const CUresult found = cuLibraryGetModule(&module, library);
  return found != CUDA_SUCCESS ? found : cuModuleGetGlobal(address, size, module, name);
}
CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return call("cuLibraryGetKernel", plain, [&](Call&) {
    function_in(module_of(library), name);
    const std::scoped_lock lock(mutex);
    CUkernel& own = library->kernels[name];
    if (!own) Live<CUkern_st>::add(&own, std::make_unique<CUkern_st>(CUkern_st{library, name}));
    *kernel = own;
  });
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return call("cuKernelGetFunction", needs_context, [&](Call&) { *function = function_of(kernel); });
}
CUresult cuKernelGetLibrary(CUlibrary* library, CUkernel kernel) {
  return call("cuKernelGetLibrary", plain, [&](Call&) { *library = kernel_of(kernel).library; });
}
CUresult cuKernelGetName(const char** name, CUkernel kernel) {
  return call("cuKernelGetName", plain, [&](Call&) { *name = kernel_of(kernel).name.c_str(); });
}
CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice) {
  CUfunction function = nullptr;
  const CUresult found = cuKernelGetFunction(&function, kernel);
  return found != CUDA_SUCCESS ? found : cuFuncSetAttribute(function, attribute, value);
}
CUresult cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel kernel, CUdevice) {
  CUfunction function = nullptr;
  const CUresult found = cuKernelGetFunction(&function, kernel);
  return found != CUDA_SUCCESS ? found : cuFuncGetAttribute(value, attribute, function);
}
