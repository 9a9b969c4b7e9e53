if(NOT TARGET cp_adapter_level_zero)
  return()
endif()

include(${PROJECT_SOURCE_DIR}/cmake/Pocl.cmake)
find_library(CP_INTEL_DRIVER libze_intel_gpu.so.1)
find_path(CP_OPENCL_INCLUDE CL/cl_ext.h)
if(NOT CP_OCLOC OR NOT CP_INTEL_DRIVER OR NOT CP_OPENCL_INCLUDE OR NOT CP_ON_POCL)
  cp_leave_out("the level_zero adapter's tests" "ocloc, Intel's driver or PoCL is missing; run scripts/setup --tests")
  return()
endif()

add_subdirectory(stand_in)

# Intel's validation layer fails each call that it objects to.
set(validated ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1)
set(stand_in ZE_ENABLE_ALT_DRIVERS=$<TARGET_FILE:ze_stand_in> ${validated} ${CP_ON_POCL})

cp_add_conformance_run(level_zero ENVIRONMENT CP_ADAPTER=level_zero ${stand_in})
cp_add_conformance_run(level_zero-no-peers ENVIRONMENT CP_ADAPTER=level_zero ${stand_in} STAND_IN_NO_PEERS=1
                       STAND_IN_CLOSES_DESCRIPTORS=1 ARGUMENTS "[transfer]~[policy]")
include(${PROJECT_SOURCE_DIR}/cmake/IntelOpenCl.cmake)
if(CP_ON_INTEL_CPU)
  cp_add_conformance_run(level_zero-intel-cpu ENVIRONMENT CP_ADAPTER=level_zero ${validated} ${CP_ON_INTEL_CPU}
                                                          ZE_ENABLE_ALT_DRIVERS=$<TARGET_FILE:ze_stand_in>)
endif()
cp_add_conformance_run(level_zero-managed ENVIRONMENT CP_ADAPTER=level_zero ${stand_in} STAND_IN_ONE_DEVICE=1
                       ARGUMENTS "[managed]")
cp_add_parity_run(level_zero CP_ADAPTER=level_zero ${stand_in})
cp_add_lifetime_run(level_zero CP_ADAPTER=level_zero ${stand_in})
cp_add_exit_run(level_zero CP_ADAPTER=level_zero ${stand_in})

cp_add_test(level_zero SOURCES devices.cpp execution.cpp managed.cpp memory.cpp queues.cpp ../support/native_graphs.cpp
            LIBRARIES cp::loader cp_support)
target_compile_definitions(test-level_zero PRIVATE OCLOC="${CP_OCLOC}" COUNTED_DRIVER="$<TARGET_FILE:ze_stand_in>")
target_include_directories(test-level_zero SYSTEM PRIVATE ${CP_LEVEL_ZERO_INCLUDE})
add_dependencies(test-level_zero cp_adapter_level_zero ze_stand_in)
set_property(TEST level_zero APPEND PROPERTY ENVIRONMENT CP_ADAPTER=level_zero ${stand_in} STAND_IN_ONE_ENGINE=1
                                                         STAND_IN_SHORT_COUNTER=1)

# Runs the cases with this tag on the stand-in, with these variables.
function(cp_add_stand_in_run tag)
  add_test(NAME level_zero-${tag} COMMAND test-level_zero "[${tag}]")
  set_tests_properties(level_zero-${tag} PROPERTIES TIMEOUT 900 ENVIRONMENT
                       "CP_ADAPTER=level_zero;CP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache;${stand_in};${ARGN}")
endfunction()
cp_add_stand_in_run(one-device STAND_IN_ONE_DEVICE=1 STAND_IN_ONE_ENGINE=1)
cp_add_stand_in_run(host-atomics STAND_IN_ONE_DEVICE=1 STAND_IN_HOST_ATOMICS=1)
cp_add_stand_in_run(arc STAND_IN_ARC=1)
cp_add_stand_in_run(two-drivers STAND_IN_TWO_DRIVERS=1)
cp_add_stand_in_run(no-mapping STAND_IN_NO_PEER_MAPPING=1)

# An older validation layer rejects what a newer driver takes.
add_test(NAME level_zero-1.5 COMMAND test-level_zero "[api-1.5]")
set_property(TEST level_zero-1.5 PROPERTY ENVIRONMENT CP_ADAPTER=level_zero STAND_IN_API_1_5=1
                                                      ZE_ENABLE_ALT_DRIVERS=$<TARGET_FILE:ze_stand_in>)

# With no GPU a wait returns at once but no event is ever written, which the tests left out ask about.
cp_add_conformance_run(level_zero-intel LAUNCHER ${CMAKE_CURRENT_SOURCE_DIR}/without_gpu ENVIRONMENT ${validated}
  ARGUMENTS "[no-results]~\"An imported event*\"~\"Nothing behind a held*\"~\"Commands of zero size*\"")

add_executable(test-level_zero-intel submission.cpp)
target_link_libraries(test-level_zero-intel PRIVATE cp_test_main cp::loader)
add_dependencies(test-level_zero-intel cp_adapter_level_zero)
add_test(NAME level_zero-intel COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/without_gpu $<TARGET_FILE:test-level_zero-intel>)
set_tests_properties(level_zero-intel PROPERTIES TIMEOUT 900
                     ENVIRONMENT "CP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache;${validated}")
add_test(NAME level_zero-intel-one COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/without_gpu $<TARGET_FILE:test-level_zero-intel>
                                           "*,[migration]")
set_tests_properties(level_zero-intel-one PROPERTIES TIMEOUT 900
                     ENVIRONMENT "CP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache;INTEL_DEVICES=1;${validated}")
