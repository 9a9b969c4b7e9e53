if(NOT TARGET cp_adapter_hip)
  return()
endif()

if(NOT CP_HIPRTC)
  cp_leave_out("the hip adapter's tests" "there is no ROCm 6 or 7; run scripts/setup --tests")
  return()
endif()
cmake_path(GET CP_HIPRTC PARENT_PATH rocm_lib)
cmake_path(GET rocm_lib PARENT_PATH rocm)
find_library(CP_COMGR NAMES libamd_comgr.so.3 libamd_comgr.so.2 PATHS ${rocm_lib} NO_DEFAULT_PATH REQUIRED)

# The stand-in is a ROCm folder with a runtime and a wrapper of comgr. hiprtc comes from the real one.
set(stand_in ${PROJECT_BINARY_DIR}/stand-ins/rocm)
add_library(hip_stand_in SHARED stand_in/devices.cpp stand_in/graphs.cpp stand_in/intrinsics.cpp stand_in/memory.cpp
                                stand_in/modules.cpp stand_in/sharing.cpp stand_in/streams.cpp stand_in/translate.cpp)
target_link_libraries(hip_stand_in PRIVATE cp_target_amd cp_target_cpu stand_in_core)
target_include_directories(hip_stand_in PUBLIC ${PROJECT_SOURCE_DIR}/adapters .. ../support)
# Its calls of its own functions must not reach those of the same names in libcp_runtime_api.
target_link_options(hip_stand_in PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(hip_stand_in PROPERTIES OUTPUT_NAME amdhip64 SOVERSION 6 LIBRARY_OUTPUT_DIRECTORY ${stand_in}/lib)

add_library(hip_stand_in_comgr MODULE stand_in/comgr.cpp)
target_include_directories(hip_stand_in_comgr PRIVATE ${PROJECT_SOURCE_DIR}/source)
target_link_libraries(hip_stand_in_comgr PRIVATE -Wl,--no-as-needed ${CP_COMGR} ${CMAKE_DL_LIBS})
set_target_properties(hip_stand_in_comgr PROPERTIES OUTPUT_NAME amd_comgr SUFFIX .so.3
                                                    LIBRARY_OUTPUT_DIRECTORY ${stand_in}/lib)
add_dependencies(hip_stand_in hip_stand_in_comgr)

cp_add_conformance_run(hip ENVIRONMENT CP_ADAPTER=hip ROCM_PATH=${stand_in}:${rocm})
cp_add_conformance_run(hip-no-peers ENVIRONMENT CP_ADAPTER=hip ROCM_PATH=${stand_in}:${rocm} STAND_IN_NO_PEERS=1
                       ARGUMENTS "[peer]~[policy],[sharing]~[policy]")
cp_add_parity_run(hip CP_ADAPTER=hip ROCM_PATH=${stand_in}:${rocm})
cp_add_exit_run(hip CP_ADAPTER=hip ROCM_PATH=${stand_in}:${rocm})

cp_add_test(hip-execution SOURCES execution.cpp ../support/native_graphs.cpp
            LIBRARIES cp::loader cp_support hip_stand_in)
target_compile_definitions(test-hip-execution PRIVATE COUNTED_DRIVER="$<TARGET_FILE:hip_stand_in>")
set_property(TEST hip-execution APPEND PROPERTY ENVIRONMENT CP_ADAPTER=hip ROCM_PATH=${stand_in}:${rocm}
                                                            HIP_STAND_IN_TARGETS=gfx942,gfx1200)
# A release has no result, so only this shows its mistakes. The test of the stand-in itself makes others.
set_property(TEST hip-execution PROPERTY FAIL_REGULAR_EXPRESSION "HIP rule broken: [^\n]*(graph|captur|peer)")
add_dependencies(test-hip-execution cp_adapter_hip)

find_program(CP_OFFLOAD_BUNDLER NAMES clang-offload-bundler-19 clang-offload-bundler HINTS ${rocm}/llvm/bin)
if(CP_OFFLOAD_BUNDLER)
  cp_add_test(hip-compiler SOURCES atomics.cpp bits.cpp inputs.cpp headers.cpp targets.cpp whole_files.cpp
              LIBRARIES cp::loader cp_build cp_policy)
  file(REAL_PATH ${CP_OFFLOAD_BUNDLER} bundler) # It looks for llvm-objcopy beside the name that it is called by.
  target_compile_definitions(test-hip-compiler PRIVATE BUNDLER="${bundler}")
  target_include_directories(test-hip-compiler PRIVATE ${PROJECT_SOURCE_DIR}/adapters ${PROJECT_SOURCE_DIR}/source)
  set_source_files_properties(headers.cpp PROPERTIES COMPILE_OPTIONS -idirafter${rocm}/include)
  set_property(TEST hip-compiler APPEND PROPERTY ENVIRONMENT CP_ADAPTER=hip ROCM_PATH=${rocm})
  add_dependencies(test-hip-compiler cp_adapter_hip)
else()
  cp_leave_out("the tests of AMD's compiler" "clang-offload-bundler is missing")
endif()

include(${PROJECT_SOURCE_DIR}/cmake/PythonTests.cmake)
if(CP_TEST_PYTHON AND NOT CP_SANITIZE) # A program that cpcc builds cannot load libraries that have a sanitizer.
  cp_add_pytest(hip-programs test_programs.py CP_TEST_BUILD=${PROJECT_BINARY_DIR} ROCM_PATH=${stand_in}:${rocm})
endif()

# AMD's own runtime must say why it has no device, and leave the other adapters working.
if(TARGET cpctl AND NOT EXISTS /dev/kfd)
  add_test(NAME hip-without-gpu COMMAND cpctl devices)
  set_tests_properties(hip-without-gpu PROPERTIES ENVIRONMENT "CP_ADAPTER=hip;ROCM_PATH=${rocm}"
                                                  PASS_REGULAR_EXPRESSION "no /dev/kfd, and hipInit .* gives hipError")
  add_test(NAME hip-default-discovery COMMAND cpctl devices)
  set_tests_properties(hip-default-discovery PROPERTIES ENVIRONMENT_MODIFICATION CP_ADAPTER=unset:
                                                        PASS_REGULAR_EXPRESSION "host:0.*no AMD hardware shows")
endif()
