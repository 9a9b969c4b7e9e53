cp_add_test(policy SOURCES syntax.cpp origins.cpp rules.cpp ranges.cpp modules.cpp property.cpp LIBRARIES cp_policy)

include(${PROJECT_SOURCE_DIR}/cmake/CudaTools.cmake)
if(NOT CP_CUDA_TOOLS_FOUND)
  cp_leave_out(test-policy-ptxas "it needs nvcc, ptxas and nvdisasm")
  return()
endif()
cp_add_test(policy-ptxas SOURCES assembled.cpp LIBRARIES cp_policy)
target_compile_definitions(test-policy-ptxas PRIVATE
  CP_NVCC="${CP_NVCC}" CP_PTXAS="${CP_PTXAS}" CP_NVDISASM="${CP_NVDISASM}")
if(CP_SANITIZE MATCHES address) # With this check its many lowerings take more than 15 minutes, and without it one.
  set_property(TEST policy-ptxas APPEND PROPERTY ENVIRONMENT_MODIFICATION
               ASAN_OPTIONS=path_list_append:detect_stack_use_after_return=0)
endif()
