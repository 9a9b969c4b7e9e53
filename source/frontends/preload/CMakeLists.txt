# The library that `cpctl exec` and `cpctl tune` put into a program. Its protocol is all that they share.
add_library(cp_preload_protocol INTERFACE)
cp_show_headers(cp_preload_protocol INTERFACE protocol)
target_link_libraries(cp_preload_protocol INTERFACE cp_embedding)

if(NOT TARGET cp_adapter_cuda OR NOT TARGET cpctl)
  return()
endif()
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(cp_preload MODULE ${sources})
cp_show_headers(cp_preload PRIVATE .)
target_include_directories(cp_preload SYSTEM PRIVATE ${CP_CUDA_INCLUDE})
target_link_libraries(cp_preload PRIVATE cp_embedding ${CMAKE_DL_LIBS} Threads::Threads)
# It is loaded first into every program, so it brings nothing but the C library: a program may need a newer
# libstdc++ than the system's. Its dlsym must end in a jump, so it is always optimised.
target_compile_options(cp_preload PRIVATE -O2 -foptimize-sibling-calls -fno-sanitize=all)
target_link_options(cp_preload PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc "LINKER:--gc-sections"
                    "LINKER:--no-undefined" "LINKER:--as-needed"
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
add_dependencies(cpctl cp_preload cp_adapter_cuda)
