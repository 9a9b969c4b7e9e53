# The tests of the cuda adapter. All but test-cuda-hardware run without a GPU.
if(NOT TARGET cp_adapter_cuda)
  return()
endif()

include(${PROJECT_SOURCE_DIR}/cmake/CudaTools.cmake)
find_library(CP_NVJITLINK NAMES libnvJitLink.so.13 libnvJitLink.so.12 NAMES_PER_DIR
             HINTS ${CP_CUDA_INCLUDE}/.. ${cp_cuda_roots} PATH_SUFFIXES lib64 lib)
if(NOT CP_NVJITLINK)
  cp_leave_out("the cuda adapter's tests" "there is no nvJitLink; run scripts/setup")
  return()
endif()
add_subdirectory(stand_in)

cp_add_conformance_run(cuda ENVIRONMENT ${CP_ON_CUDA_STAND_IN} CUDA_STAND_IN_TARGETS=sm_90,sm_90)
# This run also has what the first lacks: a third device, and devices that cannot reach pageable memory.
cp_add_conformance_run(cuda-no-peers
                       ENVIRONMENT ${CP_ON_CUDA_STAND_IN} CUDA_STAND_IN_TARGETS=sm_80,sm_80,sm_80 STAND_IN_NO_PEERS=1
                       ARGUMENTS "[peer]~[policy],[sharing]~[policy],[device-list],[variable],[memory]")
cp_add_parity_run(cuda ${CP_ON_CUDA_STAND_IN})
cp_add_lifetime_run(cuda ${CP_ON_CUDA_STAND_IN})
cp_add_exit_run(cuda ${CP_ON_CUDA_STAND_IN})

cp_add_test(cuda-driver SOURCES driver.cpp faults.cpp peers.cpp ../support/native_graphs.cpp
            LIBRARIES cp::loader cp_support cuda_stand_in)
target_compile_definitions(test-cuda-driver PRIVATE COUNTED_DRIVER="$<TARGET_FILE:cuda_stand_in>")
cp_add_test(cuda-stand-in SOURCES stand_in/tests/interpreter.cpp stand_in/tests/order.cpp stand_in/tests/rules.cpp
            LIBRARIES cp::loader cp_support cuda_stand_in)
set_property(TEST cuda-driver cuda-stand-in PROPERTY FAIL_REGULAR_EXPRESSION "rule broken")
set_property(TEST cuda-driver cuda-stand-in APPEND PROPERTY ENVIRONMENT ${CP_ON_CUDA_STAND_IN})
add_dependencies(test-cuda-driver cp_adapter_cuda)
add_dependencies(test-cuda-stand-in cp_adapter_cuda)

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
