# fuzz-NAME is a libFuzzer program in the build that scripts/fuzz makes. In any other it replays files.

if(NOT CP_ALL_OFFLINE_TARGETS OR NOT TARGET cpctl)
  cp_leave_out("the fuzz targets" "their seeds need cpctl and every vendor's compiler; run scripts/setup --tests")
  return()
endif()
include(${PROJECT_SOURCE_DIR}/cmake/CudaTools.cmake)
find_program(CP_OFFLOAD_BUNDLER NAMES clang-offload-bundler-19 clang-offload-bundler)
if(NOT CP_NVCC OR NOT CP_OFFLOAD_BUNDLER)
  cp_leave_out("the fuzz targets" "their seeds need nvcc and clang-offload-bundler")
  return()
endif()

if(CP_SANITIZE MATCHES fuzzer)
  add_library(cp_fuzz OBJECT entry.cpp)
  target_link_options(cp_fuzz INTERFACE -fsanitize=fuzzer)
else()
  add_library(cp_fuzz OBJECT replay.cpp)
  target_compile_options(cp_fuzz PUBLIC -O0)
endif()
target_include_directories(cp_fuzz PUBLIC . ${PROJECT_SOURCE_DIR}/source)
target_link_libraries(cp_fuzz PUBLIC cp_support)
add_custom_target(fuzz-targets)

# SOURCES are those of the loader that a target needs.
function(add_fuzz_target name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;LIBRARIES")
  list(TRANSFORM ARG_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/)
  add_executable(fuzz-${name} targets/${name}.cpp ${ARG_SOURCES})
  target_link_libraries(fuzz-${name} PRIVATE cp_fuzz ${ARG_LIBRARIES})
  add_dependencies(fuzz-targets fuzz-${name})
endfunction()

add_fuzz_target(selection SOURCES source/loader/selection.cpp)
add_fuzz_target(policy LIBRARIES cp_policy)
add_fuzz_target(ptx LIBRARIES cp_policy)
add_fuzz_target(llvm_ir LIBRARIES cp_target_amd)
add_fuzz_target(spirv LIBRARIES cp_target_spirv)
add_fuzz_target(bundle LIBRARIES cp_build)
add_fuzz_target(host_file LIBRARIES cp_build)
add_fuzz_target(cache LIBRARIES cp_build)
add_fuzz_target(binary SOURCES source/loader/format.cpp
                LIBRARIES cp_target_amd cp_target_cpu cp_target_intel cp_target_nvidia)

set(seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds)
add_test(NAME fuzz-seeds COMMAND ${CP_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/seeds.py $<TARGET_FILE:cpctl> ${CP_NVCC}
                                 ${CP_OFFLOAD_BUNDLER} ${seeds})
add_test(NAME fuzz-replay COMMAND ${CP_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/replay.py
                                  ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${seeds})
set_tests_properties(fuzz-seeds PROPERTIES TIMEOUT 900 FIXTURES_SETUP fuzz-seeds)
set_tests_properties(fuzz-replay PROPERTIES TIMEOUT 900 FIXTURES_REQUIRED fuzz-seeds)
