# Two libraries that the program links, and two plug-ins that it loads, all from one source.
function(cp_add_lifetime_module name type value)
  add_library(lifetime_${name} ${type} module.cpp)
  target_compile_definitions(lifetime_${name} PRIVATE MODULE_ENTRY=${name}_module MODULE_VALUE=${value})
  target_link_libraries(lifetime_${name} PRIVATE cp::loader)
endfunction()
cp_add_lifetime_module(left SHARED 100)
cp_add_lifetime_module(right SHARED 200)
cp_add_lifetime_module(first MODULE 300)
cp_add_lifetime_module(second MODULE 400)

add_executable(test-lifetime lifetime.cpp)
target_link_libraries(test-lifetime PRIVATE lifetime_left lifetime_right cp::loader cp_support)
add_dependencies(test-lifetime lifetime_first lifetime_second cp_adapter_host)

cp_add_lifetime_run(host CP_ADAPTER=host)

set(cache CP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
cp_add_test(rebuilds SOURCES rebuilds.cpp LIBRARIES cp::loader cp_support)
set_property(TEST rebuilds APPEND PROPERTY ENVIRONMENT CP_ADAPTER=host)
add_dependencies(test-rebuilds cp_adapter_host)

# On a GPU: CP_ADAPTER=cuda CAPTURED_DRIVER=libcuda.so.1 test-captures
add_executable(test-captures captures.cpp)
target_link_libraries(test-captures PRIVATE cp_test_main cp::loader cp_support)

function(cp_add_captures_run adapter)
  add_test(NAME captures-${adapter} COMMAND test-captures)
  set_tests_properties(captures-${adapter} PROPERTIES TIMEOUT 900 FAIL_REGULAR_EXPRESSION "rule broken|libcp error"
    ENVIRONMENT "${cache};CP_ADAPTER=${adapter};CAPTURED_DRIVER=$<TARGET_FILE:${adapter}_stand_in>;${ARGN}")
  add_dependencies(test-captures cp_adapter_${adapter} ${adapter}_stand_in)
endfunction()
if(TARGET cuda_stand_in)
  cp_add_captures_run(cuda ${CP_ON_CUDA_STAND_IN})
endif()
if(TARGET hip_stand_in)
  cmake_path(GET CP_HIPRTC PARENT_PATH rocm_lib)
  cp_add_captures_run(hip ROCM_PATH=$<TARGET_FILE_DIR:hip_stand_in>/..:${rocm_lib}/..)
endif()
