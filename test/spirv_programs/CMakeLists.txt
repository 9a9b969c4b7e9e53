include(${PROJECT_SOURCE_DIR}/cmake/PythonTests.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Pocl.cmake)
if(CP_SANITIZE)
  return() # A program that cpcc builds cannot load libraries that have a sanitizer.
elseif(NOT (CP_TEST_PYTHON AND CP_ON_POCL AND CP_LLVM_SPIRV AND TARGET cp_adapter_opencl))
  cp_leave_out("whole programs on opencl" "they need PoCL, llvm-spirv and pytest; run scripts/setup --tests")
  return()
endif()

set(environment CP_TEST_BUILD=${PROJECT_BINARY_DIR} CP_TEST_TARGETS=${CP_OFFLINE_TARGETS} CP_ADAPTER=opencl ${CP_ON_POCL})
cp_add_pytest(programs-opencl . ${environment})
# OpenCL has no cooperative launch, which grid.cu needs. PoCL takes half a minute to compile groups.cu.
cp_add_pytest(device-library-opencl "../device_library/test_programs.py;-k;test_program_passes and not grid and not groups" ${environment})
