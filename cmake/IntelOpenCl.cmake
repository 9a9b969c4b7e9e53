# Finds Intel's OpenCL runtime for CPUs, as scripts/setup installed it. CP_ON_INTEL_CPU is the environment of a test
# that runs on it; it is empty if there is none.
include(${CMAKE_CURRENT_LIST_DIR}/OpenClDriver.cmake)
find_path(CP_INTEL_CPU_FOLDER etc/OpenCL/vendors/intel-ocl-cpu.icd NO_DEFAULT_PATH PATH_SUFFIXES libcp/intel-opencl
          PATHS ${CP_DATA_FOLDERS})
set(CP_ON_INTEL_CPU "")
if(CP_INTEL_CPU_FOLDER)
  cp_opencl_environment(CP_ON_INTEL_CPU intel-opencl ${CP_INTEL_CPU_FOLDER})
endif()
