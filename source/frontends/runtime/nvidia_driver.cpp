#include "frontends/runtime/nvidia_driver.hpp"

#include <link.h>

#include "support/library.hpp"

namespace cp::runtime_api {
namespace {

const Library& library() {
  static const Library& loaded = *new Library("libcuda.so.1");
  return loaded;
}

}  // namespace

void* NvidiaDriver::find(const char* symbol) { return library().require(symbol); }

NvidiaDriver::NvidiaDriver(const Device& device, const char* what) {
  if (!device.is_of("cuda"))
    refuse(cudaErrorNotSupported, cat(what, " need the cuda adapter, and this is ", device.adapter()));
  call("cuCtxPushCurrent_v2", fetch<void*>(cpContextGetNative, context(), device.get()));
}

NvidiaDriver::~NvidiaDriver() {
  void* popped = nullptr;
  answer([&] { call("cuCtxPopCurrent_v2", &popped); });
}

bool find_vendor_library(const cp::Device& device) {
  const auto is_vendors = [](dl_phdr_info* object, size_t /*size*/, void* /*data*/) {
    const std::string_view path = object->dlpi_name;
    const std::string_view name = path.substr(path.rfind('/') + 1);
    for (const char* start : {"libcublas", "libcudnn", "libcufft", "libcurand", "libcusolver", "libcusparse",
                              "libcutensor", "libnccl", "libnpp"}) {
      if (name.starts_with(start)) return 1;
    }
    return 0;
  };
  return device.adapter() == std::string_view("cuda") && dl_iterate_phdr(is_vendors, nullptr) != 0;
}

}  // namespace cp::runtime_api
