find_path(CP_OPENCL_INCLUDE CL/cl_ext.h)
if(NOT CP_OPENCL_INCLUDE OR NOT TARGET cp_spirv_toolchain)
  cp_leave_out("the opencl adapter" "the OpenCL or SPIR-V headers were not found")
  return()
endif()

cp_add_adapter(opencl
  SOURCES adapter.cpp command_buffers.cpp device.cpp driver.cpp graph.cpp heap.cpp host_functions.cpp module.cpp
          outcomes.cpp program.cpp queue.cpp runtime.cpp toolchain.cpp
  LIBRARIES cp_intel_toolchain Threads::Threads)
target_include_directories(cp_adapter_opencl SYSTEM PRIVATE ${CP_OPENCL_INCLUDE})
