add_executable(cp-triton-ptx triton_ptx.c)
target_link_libraries(cp-triton-ptx PRIVATE cp::loader)
