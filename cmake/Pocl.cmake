# Finds the PoCL that scripts/setup installed. CP_ON_POCL is the environment of a test that runs on it, with two
# devices; it is empty if there is none.
find_path(CP_POCL_FOLDER etc/OpenCL/vendors/pocl.icd NO_DEFAULT_PATH PATH_SUFFIXES libcp/pocl
          PATHS ${CP_DATA_FOLDERS})
set(CP_ON_POCL "")
if(NOT CP_POCL_FOLDER)
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/OpenClDriver.cmake)
cp_opencl_environment(CP_ON_POCL pocl ${CP_POCL_FOLDER})
# Specialisation would compile each kernel again for each block size.
list(APPEND CP_ON_POCL "POCL_DEVICES=cpu cpu" POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl-cache
     POCL_WORK_GROUP_SPECIALIZATION=0)
