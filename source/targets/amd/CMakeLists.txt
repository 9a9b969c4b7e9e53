find_package(nlohmann_json QUIET)
find_package(ZLIB QUIET)
find_library(CP_ZSTD_LIBRARY zstd)
if(NOT nlohmann_json_FOUND OR NOT ZLIB_FOUND OR NOT CP_ZSTD_LIBRARY)
  cp_leave_out("the hip adapter" "it needs nlohmann-json, zlib and zstd")
  return()
endif()
cp_add_folder(cp_target_amd USES cp_target_clang nlohmann_json::nlohmann_json ZLIB::ZLIB ${CP_ZSTD_LIBRARY})

# The helper program lies beside the adapters, in the build tree and once installed. With its own C++ runtime linked
# in, a compiler can bring the newer one that it needs.
add_executable(cp-compile helper/main.cpp helper/comgr.cpp helper/hip.cpp)
target_link_libraries(cp-compile PRIVATE cp_support)
cp_show_headers(cp-compile PRIVATE helper)
target_link_options(cp-compile PRIVATE -static-libstdc++ "LINKER:--exclude-libs,ALL")
if(CP_SANITIZE MATCHES undefined AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_link_options(cp-compile PRIVATE -static-libubsan) # The shared one would bring the system's C++ runtime.
endif()
set_target_properties(cp-compile PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_dependencies(cp_target_amd cp-compile)
