// An ICD layer that makes PoCL look like a lesser driver. HIDE lists what its devices lack:
//   usm, system (SVM of all memory), fine (fine-grained SVM), svm, spirv, rounding (correctly rounded
//   division, and double); or `second`: the second device's pointers.
// It also counts the launches of kernels and of command buffers.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "driver_calls.hpp"

namespace {

const cl_icd_dispatch* below = nullptr;
cl_icd_dispatch own;

bool hides(std::string_view what) {
  const char* hidden = std::getenv("HIDE");
  return hidden && std::string_view(hidden).find(what) != std::string_view::npos;
}

bool is_second(cl_device_id device) {
  cl_platform_id platform = nullptr;
  cl_device_id devices[2] = {};
  below->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(void*), static_cast<void*>(&platform), nullptr);
  below->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, nullptr);
  return device == devices[1];
}

cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* needed) {
  const cl_int status = below->clGetDeviceInfo(device, name, size, value, needed);
  if (status != CL_SUCCESS || !value) return status;
  const bool no_pointers = hides("svm") || (hides("second") && is_second(device));
  if (name == CL_DEVICE_SVM_CAPABILITIES) {
    auto& svm = *static_cast<cl_bitfield*>(value);
    if (hides("system")) svm &= ~cl_bitfield{CL_DEVICE_SVM_FINE_GRAIN_SYSTEM};
    if (hides("fine")) svm &= CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
    if (no_pointers) svm = 0;
  }
  if (name == CL_DEVICE_SINGLE_FP_CONFIG && hides("rounding"))
    *static_cast<cl_bitfield*>(value) &= ~cl_bitfield{CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT};
  if ((name == CL_DEVICE_IL_VERSION && hides("spirv")) ||
      (name == CL_DEVICE_DOUBLE_FP_CONFIG && hides("rounding")) ||
      (name == CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL && (no_pointers || hides("usm")))) {
    std::memset(value, 0, size);
  }
  return status;
}

template <class... Parameters>
cl_int launch_kernel(Parameters... arguments) {
  stand_in::count_kernel_launch();
  return below->clEnqueueNDRangeKernel(arguments...);
}

template <class... Parameters>
struct BufferLaunch {
  static constexpr std::string_view name = "clEnqueueCommandBufferKHR";
  using Function = cl_int (*)(Parameters...);
  static inline std::atomic<Function> drivers;

  static cl_int call(Parameters... arguments) {
    stand_in::count_graph_launch();
    return drivers.load()(arguments...);
  }
};

void* find_extension(cl_platform_id platform, const char* name) {
  using Launch = BufferLaunch<cl_uint, cl_command_queue*, void*, cl_uint, const cl_event*, cl_event*>;
  void* const found = below->clGetExtensionFunctionAddressForPlatform(platform, name);
  if (!found || name != Launch::name) return found;
  Launch::drivers = reinterpret_cast<Launch::Function>(found);
  return reinterpret_cast<void*>(Launch::call);
}

}  // namespace

cl_int clGetLayerInfo(cl_layer_info name, size_t size, void* value, size_t* needed) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (name != CL_LAYER_API_VERSION || (value && size < sizeof version)) return CL_INVALID_VALUE;
  if (value) std::memcpy(value, &version, sizeof version);
  if (needed) *needed = sizeof version;
  return CL_SUCCESS;
}

// The loader passes on the calls that a layer leaves null.
cl_int clInitLayer(cl_uint /*count*/, const cl_icd_dispatch* target, cl_uint* own_count,
                   const cl_icd_dispatch** table) {
  below = target;
  own.clGetDeviceInfo = get_device_info;
  own.clEnqueueNDRangeKernel = launch_kernel;
  own.clGetExtensionFunctionAddressForPlatform = find_extension;
  *own_count = sizeof own / sizeof(void*);
  *table = &own;
  return CL_SUCCESS;
}
