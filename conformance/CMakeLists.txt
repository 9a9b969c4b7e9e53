find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS harness/*.cpp tests/*.cpp)
add_executable(cp-conformance main.cpp ${sources})
target_include_directories(cp-conformance PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(cp-conformance PRIVATE cp_catch cp::loader nlohmann_json::nlohmann_json Threads::Threads)
cp_embed(cp-conformance basic_kernels basic_kernels.cu)
target_precompile_headers(cp-conformance PRIVATE harness/builds.hpp)
set_source_files_properties(main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
add_dependencies(cp-conformance cp_adapters)

if(TARGET cp_adapter_host)
  cp_add_conformance_run(host ENVIRONMENT CP_ADAPTER=host CP_HOST_DEVICES=3)
endif()
