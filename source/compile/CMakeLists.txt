# It lies beside the adapters, in the build tree and once installed. With its own C++ runtime linked in, a
# compiler can bring the newer one that it needs.
add_executable(cp-compile main.cpp comgr.cpp hip.cpp)
target_link_libraries(cp-compile PRIVATE cp_support)
target_link_options(cp-compile PRIVATE -static-libstdc++ "LINKER:--exclude-libs,ALL")
if(CP_SANITIZE MATCHES undefined AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_link_options(cp-compile PRIVATE -static-libubsan) # The shared one would bring the system's C++ runtime.
endif()
target_include_directories(cp-compile PRIVATE ${PROJECT_SOURCE_DIR}/adapters)
set_target_properties(cp-compile PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

add_library(cp_compile_client STATIC client.cpp)
target_link_libraries(cp_compile_client PUBLIC cp_support)
add_dependencies(cp_compile_client cp-compile)
