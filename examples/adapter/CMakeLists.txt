# An adapter needs libcp's headers and none of its libraries. This one is kept out of the loader's folder, so
# only CP_ADAPTER_PATH finds it.
add_library(cp_adapter_minimal MODULE adapter.c memory.c programs.c)
target_include_directories(cp_adapter_minimal PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(cp_adapter_minimal PRIVATE _POSIX_C_SOURCE=200809L)
target_compile_options(cp_adapter_minimal PRIVATE -pedantic)
target_link_libraries(cp_adapter_minimal PRIVATE Threads::Threads)
set_target_properties(cp_adapter_minimal PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

cp_add_conformance_run(minimal ENVIRONMENT CP_ADAPTER=minimal CP_ADAPTER_PATH=${CMAKE_CURRENT_BINARY_DIR}
                       ARGUMENTS --binary ${CMAKE_CURRENT_SOURCE_DIR}/kernels.txt)
