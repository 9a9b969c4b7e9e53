if(NOT TARGET cp_adapter_cuda)
  return()
endif()

# It has the driver's SONAME, so a program that links it gives it to the adapter. It is kept out of lib/.
add_library(cuda_stand_in SHARED stand_in/devices.cpp stand_in/memory.cpp stand_in/modules.cpp
                                 stand_in/sharing.cpp stand_in/state.cpp stand_in/streams.cpp)
set_target_properties(cuda_stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1 CXX_VISIBILITY_PRESET default
                                               LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-ins/cuda)
target_include_directories(cuda_stand_in PUBLIC stand_in)
target_include_directories(cuda_stand_in SYSTEM PUBLIC ${CP_CUDA_INCLUDE})
target_compile_options(cuda_stand_in PRIVATE -O0)

cp_add_test(cuda-driver SOURCES driver.cpp faults.cpp peers.cpp LIBRARIES cp::loader cuda_stand_in)
set_property(TEST cuda-driver APPEND PROPERTY ENVIRONMENT CP_ADAPTER=cuda)
add_dependencies(test-cuda-driver cp_adapter_cuda)

include(${PROJECT_SOURCE_DIR}/cmake/CudaTools.cmake)
if(NOT CP_CUDA_TOOLS_FOUND)
  cp_leave_out("the tests of cubins and fatbins" "nvcc or nvdisasm is missing")
  return()
endif()
cp_add_test(cuda-inputs SOURCES inputs.cpp LIBRARIES cp::loader cp_support)
target_compile_definitions(test-cuda-inputs PRIVATE NVCC="${CP_NVCC}")
add_dependencies(test-cuda-inputs cp_adapter_cuda)

add_executable(test-cuda-hardware hardware.cpp)
target_include_directories(test-cuda-hardware SYSTEM PRIVATE ${CP_CUDA_INCLUDE})
target_link_libraries(test-cuda-hardware PRIVATE cp_test_main cp::loader cp_support)
target_compile_definitions(test-cuda-hardware PRIVATE NVCC="${CP_NVCC}")
