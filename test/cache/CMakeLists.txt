add_executable(cache-builder builder.cpp)
target_link_libraries(cache-builder PRIVATE cp::loader)
target_compile_options(cache-builder PRIVATE -O0)
add_dependencies(cache-builder cp_adapters)

cp_add_test(cache SOURCES cache.cpp LIBRARIES cp_support)
target_compile_definitions(test-cache PRIVATE BUILDER="$<TARGET_FILE:cache-builder>"
                                              HOST_ADAPTER="$<TARGET_FILE:cp_adapter_host>"
                                              HAS_CUDA=$<TARGET_EXISTS:cp_adapter_cuda>)
add_dependencies(test-cache cache-builder)
