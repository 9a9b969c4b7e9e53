find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS harness/*.cpp tests/*.cpp)
add_executable(cp-conformance main.cpp ${sources})
target_include_directories(cp-conformance PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(cp-conformance PRIVATE cp_catch cp::loader nlohmann_json::nlohmann_json Threads::Threads)
cp_embed(cp-conformance basic_kernels basic_kernels.cu)
target_precompile_headers(cp-conformance PRIVATE harness/builds.hpp)
set_source_files_properties(main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
add_dependencies(cp-conformance cp_adapters)

# cp_add_conformance_run(name ENVIRONMENT CP_ADAPTER=... [ARGUMENTS ...]): the test conformance-<name>, with
# the validation layer on. Its feature table is written to conformance-<name>.json in the build tree.
function(cp_add_conformance_run name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "ENVIRONMENT;ARGUMENTS")
  add_test(NAME conformance-${name}
           COMMAND cp-conformance --json ${PROJECT_BINARY_DIR}/conformance-${name}.json ${ARG_ARGUMENTS})
  set_tests_properties(
    conformance-${name}
    PROPERTIES TIMEOUT 900
               FAIL_REGULAR_EXPRESSION "libcp validation: leaked|was released, or never was"
               ENVIRONMENT "CP_LAYERS=validate;CP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache;${ARG_ENVIRONMENT}")
endfunction()

if(TARGET cp_adapter_host)
  cp_add_conformance_run(host ENVIRONMENT CP_ADAPTER=host CP_HOST_DEVICES=3)
endif()
