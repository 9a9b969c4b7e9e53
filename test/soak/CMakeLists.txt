add_executable(test-soak soak.cpp)
target_link_libraries(test-soak PRIVATE faults_job cp_support)
add_dependencies(test-soak cp_adapter_host)

set(cache CP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
add_test(NAME soak-host COMMAND test-soak 0)
add_test(NAME soak-finds-a-leak COMMAND test-soak 0 --leak)
set_tests_properties(soak-host soak-finds-a-leak PROPERTIES TIMEOUT 900 ENVIRONMENT
                                                            "CP_ADAPTER=host;CP_HOST_DEVICES=2;${cache}")
set_tests_properties(soak-finds-a-leak PROPERTIES PASS_REGULAR_EXPRESSION "FAILED: heap bytes grew")

if(TARGET cuda_stand_in)
  add_executable(test-soak-cuda soak.cpp)
  target_compile_definitions(test-soak-cuda PRIVATE ON_STAND_IN)
  target_link_libraries(test-soak-cuda PRIVATE faults_job cp_support cuda_stand_in)
  add_dependencies(test-soak-cuda cp_adapter_cuda)
  add_test(NAME soak-cuda COMMAND test-soak-cuda 0)
  # glibc counts the free blocks in each thread's cache as used, and the stand-in takes many rounds to fill those.
  set_tests_properties(soak-cuda PROPERTIES TIMEOUT 900 FAIL_REGULAR_EXPRESSION "rule broken"
                       ENVIRONMENT "${CP_ON_CUDA_STAND_IN};${cache};GLIBC_TUNABLES=glibc.malloc.tcache_count=0")
endif()
