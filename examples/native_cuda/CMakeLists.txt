include(${PROJECT_SOURCE_DIR}/cmake/CudaTools.cmake)
if(NOT CP_NVCC OR NOT TARGET cp_adapter_cuda)
  cp_leave_out("the example with CUDA code" "there is no nvcc")
  return()
endif()

add_custom_command(
  OUTPUT native_cuda.o
  COMMAND ${CP_NVCC} -std=c++17 -I${PROJECT_SOURCE_DIR}/include -c ${CMAKE_CURRENT_SOURCE_DIR}/native_cuda.cu
  DEPENDS native_cuda.cu ${PROJECT_SOURCE_DIR}/include/cp/cp.h ${PROJECT_SOURCE_DIR}/include/cp/cp.hpp)
find_library(CP_CUDART cudart_static HINTS ${CP_CUDA_INCLUDE}/.. PATH_SUFFIXES lib64 lib REQUIRED)
add_executable(cp-native-cuda native_cuda.o)
set_target_properties(cp-native-cuda PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(cp-native-cuda PRIVATE cp::loader ${CP_CUDART} ${CMAKE_DL_LIBS} Threads::Threads rt)
add_dependencies(cp-native-cuda cp_adapter_cuda)

if(EXISTS /dev/nvidiactl)
  add_test(NAME example-native-cuda COMMAND cp-native-cuda)
endif()
