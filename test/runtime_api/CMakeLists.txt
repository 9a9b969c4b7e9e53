include(${PROJECT_SOURCE_DIR}/cmake/PythonTests.cmake)
cp_return_unless_programs_run("the tests of the runtime API")

include(${PROJECT_SOURCE_DIR}/cmake/CudaTools.cmake)
set(variables CP_TEST_BUILD=${PROJECT_BINARY_DIR} CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER})
if(CP_NVCC AND TARGET cuda_stand_in)
  list(APPEND variables CP_TEST_NVCC=${CP_NVCC} CP_TEST_CUDA_INCLUDE=${CP_CUDA_INCLUDE})
endif()
cp_add_pytest(runtime-api . ${variables})
