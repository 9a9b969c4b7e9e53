cp_add_test(policy SOURCES syntax.cpp origins.cpp rules.cpp modules.cpp property.cpp LIBRARIES cp_policy)

include(${PROJECT_SOURCE_DIR}/cmake/CudaTools.cmake)
if(NOT CP_CUDA_TOOLS_FOUND)
  cp_leave_out(test-policy-ptxas "it needs nvcc, ptxas, nvdisasm and cuobjdump")
  return()
endif()
cp_add_test(policy-ptxas SOURCES assembled.cpp LIBRARIES cp_policy)
target_compile_definitions(test-policy-ptxas PRIVATE
  CP_NVCC="${CP_NVCC}" CP_PTXAS="${CP_PTXAS}" CP_NVDISASM="${CP_NVDISASM}")
