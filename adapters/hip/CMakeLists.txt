find_package(nlohmann_json QUIET)
find_package(ZLIB QUIET)
find_library(CP_ZSTD_LIBRARY zstd)
if(NOT nlohmann_json_FOUND OR NOT ZLIB_FOUND OR NOT CP_ZSTD_LIBRARY)
  cp_leave_out("the hip adapter" "it needs nlohmann-json, zlib and zstd")
  return()
endif()

file(GLOB shared CONFIGURE_DEPENDS ../gpu/*.cpp)
cp_add_adapter(hip
  SOURCES adapter.cpp code_object.cpp driver.cpp module.cpp offload_bundle.cpp older_ir.cpp options.cpp rocm.cpp
          target.cpp toolchain.cpp ${shared}
  LIBRARIES cp_clang cp_compile_client cp_policy_llvm nlohmann_json::nlohmann_json ZLIB::ZLIB ${CP_ZSTD_LIBRARY})
target_include_directories(cp_adapter_hip PRIVATE . ..)
