include(${PROJECT_SOURCE_DIR}/cmake/Pocl.cmake)
if(NOT CP_POCL_FOLDER)
  message(STATUS "Leaving out cp-bench-host: PoCL, its baseline, is not installed")
  return()
endif()

add_executable(cp-bench-host libcp.cpp main.cpp pocl.cpp)
cp_embed(cp-bench-host kernels kernels.cu)
target_compile_definitions(cp-bench-host PRIVATE CP_POCL_FOLDER="${CP_POCL_FOLDER}")
target_include_directories(cp-bench-host SYSTEM PRIVATE ${CP_POCL_FOLDER}/include)
# This also puts PoCL's folder on the run path, for the newer C++ library that it needs.
target_link_libraries(cp-bench-host PRIVATE cp_loader cp_support ${CP_POCL_FOLDER}/lib/libOpenCL.so)
add_dependencies(cp-bench-host cp_adapter_host)
