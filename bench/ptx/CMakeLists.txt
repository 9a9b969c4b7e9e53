include(${PROJECT_SOURCE_DIR}/cmake/CudaTools.cmake)
if(NOT CP_CUDA_TOOLS_FOUND)
  cp_leave_out(cp-bench-ptx "it needs nvcc, ptxas and nvdisasm")
  return()
endif()

add_executable(cp-bench-ptx main.cpp)
target_link_libraries(cp-bench-ptx PRIVATE cp_policy)
target_compile_definitions(cp-bench-ptx PRIVATE CP_PTXAS="${CP_PTXAS}")

add_test(NAME ptx-corpus COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-sample $<TARGET_FILE:cp-bench-ptx>)
set_tests_properties(ptx-corpus PROPERTIES TIMEOUT 900 ENVIRONMENT NVCC=${CP_NVCC})
