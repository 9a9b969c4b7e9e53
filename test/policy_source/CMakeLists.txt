include(${PROJECT_SOURCE_DIR}/cmake/CudaTools.cmake)
find_program(CP_OCLOC ocloc)
if(NOT TARGET cp_adapter_cuda OR NOT TARGET cp_adapter_hip OR NOT TARGET cp_adapter_level_zero
   OR NOT TARGET cp_adapter_host OR NOT TARGET hip_stand_in OR NOT CP_CUDA_TOOLS_FOUND OR NOT CP_OCLOC)
  cp_leave_out("the tests of policies in source" "they need every vendor's compiler; run scripts/setup --tests")
  return()
endif()

cp_add_test(policy-source SOURCES machine_code.cpp rules.cpp LIBRARIES cp::loader cp_policy_syntax)
target_compile_definitions(test-policy-source PRIVATE NVCC="${CP_NVCC}")
set_property(TEST policy-source APPEND PROPERTY ENVIRONMENT_MODIFICATION CP_ADAPTER=unset:)
add_dependencies(test-policy-source cp_adapters)
