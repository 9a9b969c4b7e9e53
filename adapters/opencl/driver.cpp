#include "opencl/driver.hpp"

#include "support/library.hpp"

namespace cp::opencl {
namespace {

struct Status {
  cl_int value;
  const char* name;
  cp_result_t result;
};

#define CP_STATUS(name, result) \
  Status { name, #name, CP_RESULT_ERROR_##result }
constexpr Status statuses[] = {CP_STATUS(CL_DEVICE_NOT_AVAILABLE, UNAVAILABLE),
                               CP_STATUS(CL_COMPILER_NOT_AVAILABLE, UNAVAILABLE),
                               CP_STATUS(CL_MEM_OBJECT_ALLOCATION_FAILURE, OUT_OF_MEMORY),
                               CP_STATUS(CL_OUT_OF_RESOURCES, DRIVER),
                               CP_STATUS(CL_OUT_OF_HOST_MEMORY, OUT_OF_MEMORY),
                               CP_STATUS(CL_INVALID_BUFFER_SIZE, OUT_OF_MEMORY),
                               CP_STATUS(CL_BUILD_PROGRAM_FAILURE, BUILD_FAILED),
                               CP_STATUS(CL_COMPILE_PROGRAM_FAILURE, BUILD_FAILED),
                               CP_STATUS(CL_LINK_PROGRAM_FAILURE, BUILD_FAILED),
                               CP_STATUS(CL_INVALID_BUILD_OPTIONS, BUILD_FAILED),
                               CP_STATUS(CL_INVALID_COMPILER_OPTIONS, BUILD_FAILED),
                               CP_STATUS(CL_INVALID_BINARY, INVALID_IMAGE),
                               CP_STATUS(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, DEVICE_FAULT),
                               CP_STATUS(CL_INVALID_WORK_GROUP_SIZE, INVALID_LAUNCH),
                               CP_STATUS(CL_INVALID_WORK_ITEM_SIZE, INVALID_LAUNCH),
                               CP_STATUS(CL_INVALID_GLOBAL_WORK_SIZE, INVALID_LAUNCH),
                               CP_STATUS(CL_INVALID_GLOBAL_OFFSET, INVALID_LAUNCH),
                               CP_STATUS(CL_INVALID_ARG_VALUE, INVALID_LAUNCH),
                               CP_STATUS(CL_INVALID_ARG_SIZE, INVALID_LAUNCH),
                               CP_STATUS(CL_INVALID_KERNEL_ARGS, INVALID_LAUNCH),
                               CP_STATUS(CL_INVALID_VALUE, DRIVER),
                               CP_STATUS(CL_INVALID_OPERATION, DRIVER),
                               CP_STATUS(CL_INVALID_CONTEXT, DRIVER),
                               CP_STATUS(CL_INVALID_COMMAND_QUEUE, DRIVER),
                               CP_STATUS(CL_INVALID_EVENT, DRIVER),
                               CP_STATUS(CL_INVALID_KERNEL_NAME, DRIVER),
                               CP_STATUS(CL_INVALID_PROGRAM_EXECUTABLE, DRIVER),
                               CP_STATUS(CL_PROFILING_INFO_NOT_AVAILABLE, DRIVER)};
#undef CP_STATUS

Status find_status(cl_int value) {
  for (const Status& status : statuses) {
    if (status.value == value) return status;
  }
  return {value, "OpenCL error", CP_RESULT_ERROR_DRIVER};
}

}  // namespace

Api api;

void load_driver() {
  const Library library("libOpenCL.so.1");
#define CP_BIND(name) library.bind(api.name, #name);
  CP_OPENCL_FUNCTIONS(CP_BIND)
#undef CP_BIND
}

bool is_intel_gpu(cl_device_id device) {
  constexpr cl_uint intel = 0x8086;
  return (device_info<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) &&
         device_info<cl_uint>(device, CL_DEVICE_VENDOR_ID) == intel;
}

std::string status_text(cl_int status) { return cat(find_status(status).name, ", ", status); }

void raise(cl_int status, std::string_view what) {
  fail(find_status(status).result, what, " failed (", status_text(status), ')');
}

}  // namespace cp::opencl
