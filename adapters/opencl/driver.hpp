// The ICD loader's functions, their errors, and owners for their objects.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <memory>
#include <string>
#include <vector>

#include "support/error.hpp"

namespace cp::opencl {

// clang-format off
#define CP_OPENCL_FUNCTIONS(X)                                                                                  \
  X(clBuildProgram) X(clCompileProgram) X(clCreateCommandQueue) X(clCreateContext) X(clCreateKernel)            \
  X(clCreateProgramWithBinary) X(clCreateProgramWithIL) X(clCreateProgramWithSource) X(clCreateUserEvent)       \
  X(clEnqueueBarrierWithWaitList) X(clEnqueueMarkerWithWaitList) X(clEnqueueNDRangeKernel)                      \
  X(clEnqueueSVMMemFill) X(clEnqueueSVMMemcpy) X(clFinish) X(clFlush) X(clGetCommandQueueInfo)                  \
  X(clGetContextInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clGetEventInfo) X(clGetEventProfilingInfo)         \
  X(clGetExtensionFunctionAddressForPlatform) X(clGetKernelArgInfo) X(clGetKernelInfo)                          \
  X(clGetKernelWorkGroupInfo) X(clGetPlatformIDs) X(clGetProgramBuildInfo) X(clGetProgramInfo) X(clLinkProgram) \
  X(clReleaseCommandQueue) X(clReleaseContext) X(clReleaseEvent) X(clReleaseKernel) X(clReleaseProgram)         \
  X(clRetainCommandQueue) X(clRetainContext) X(clRetainEvent) X(clSVMAlloc) X(clSVMFree) X(clSetEventCallback)  \
  X(clSetKernelArg) X(clSetKernelArgSVMPointer) X(clSetKernelExecInfo) X(clSetUserEventStatus) X(clWaitForEvents)
// clang-format on

struct Api {
#define CP_DECLARE(name) \
  decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses): it is a member's name.
  CP_OPENCL_FUNCTIONS(CP_DECLARE)
#undef CP_DECLARE
};
extern Api api;

// Fills `api`. Fails with UNAVAILABLE.
void load_driver();

[[noreturn, gnu::cold]] void raise(cl_int status, std::string_view what);
inline void check(cl_int status, std::string_view what) {
  if (status != CL_SUCCESS) [[unlikely]]
    raise(status, what);
}

// Binds a platform's extension functions, and remembers whether it has them all.
struct ExtensionBinder {
  cl_platform_id platform;
  bool complete = true;

  template <class Function>
  void operator()(Function& function, const char* name) {
    function = reinterpret_cast<Function>(api.clGetExtensionFunctionAddressForPlatform(platform, name));
    complete = complete && function;
  }
};

// Such as "CL_INVALID_VALUE, -30".
std::string status_text(cl_int status);

struct Release {
  void operator()(cl_context object) const { api.clReleaseContext(object); }
  void operator()(cl_command_queue object) const { api.clReleaseCommandQueue(object); }
  void operator()(cl_event object) const { api.clReleaseEvent(object); }
  void operator()(cl_kernel object) const { api.clReleaseKernel(object); }
  void operator()(cl_program object) const { api.clReleaseProgram(object); }
};
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

// Calls one of the functions that return an object, and their status through a last parameter.
template <class Create, class... Arguments>
auto create(std::string_view what, Create function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto handle = function(arguments..., &status);
  check(status, what);
  return Owned<decltype(handle)>(handle);
}

// Fails if the driver ran out of something, which says nothing about what it was asked.
inline void check_resources(cl_int status, std::string_view what) {
  if (status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY) raise(status, what);
}

inline bool is_known(cl_int status) {
  check_resources(status, "a query");
  return status == CL_SUCCESS;
}

// These call a clGet...Info function. What the driver does not know is zero or empty.

template <class Value, class Get, class... Arguments>
Value query(Get get, Arguments... arguments) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers.
  return is_known(get(arguments..., sizeof value, &value, nullptr)) ? value : Value{};
}

template <class Item, class Get, class... Arguments>
std::vector<Item> query_list(Get get, Arguments... arguments) {
  size_t bytes = 0;
  if (!is_known(get(arguments..., 0, nullptr, &bytes)) || bytes == 0) return {};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers.
  std::vector<Item> items((bytes + sizeof(Item) - 1) / sizeof(Item));
  return is_known(get(arguments..., bytes, items.data(), nullptr)) ? items : std::vector<Item>{};
}

template <class Get, class... Arguments>
std::string query_text(Get get, Arguments... arguments) {
  std::vector<char> text = query_list<char>(get, arguments...);
  text.push_back('\0');
  return text.data();
}

template <class Value>
Value device_info(cl_device_id device, cl_device_info name) {
  return query<Value>(api.clGetDeviceInfo, device, name);
}

// Intel's driver for GPUs has options and limits that its runtime for CPUs does not share.
bool is_intel_gpu(cl_device_id device);

}  // namespace cp::opencl
