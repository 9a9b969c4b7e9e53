find_package(nlohmann_json REQUIRED)

add_executable(cp-bench-runtime builds.cpp count.cpp frees.cpp main.cpp transfers.cpp)
target_link_libraries(cp-bench-runtime PRIVATE cp::loader cp_support nlohmann_json::nlohmann_json)
add_dependencies(cp-bench-runtime cp_adapters cp-bench-startup cp_adapter_empty)
if(CP_CUDA_INCLUDE)
  target_sources(cp-bench-runtime PRIVATE copies.cpp driver.cpp)
  target_include_directories(cp-bench-runtime SYSTEM PRIVATE ${CP_CUDA_INCLUDE})
  target_compile_definitions(cp-bench-runtime PRIVATE CP_BENCH_CUDA)
endif()

add_executable(cp-bench-startup startup.c)
target_include_directories(cp-bench-startup PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(cp-bench-startup PRIVATE ${CMAKE_DL_LIBS})

add_library(cp_adapter_empty MODULE empty_adapter.c)
target_include_directories(cp_adapter_empty PRIVATE ${PROJECT_SOURCE_DIR}/include)
set_target_properties(cp_adapter_empty PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-ins/empty)
