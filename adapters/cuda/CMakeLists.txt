include(${PROJECT_SOURCE_DIR}/cmake/CudaTools.cmake)
if(NOT CP_CUDA_INCLUDE)
  cp_leave_out("the cuda adapter" "cuda.h, nvrtc.h and nvJitLink.h were not found; set CUDA_HOME")
  return()
endif()
find_library(CP_ZSTD_LIBRARY zstd REQUIRED)
find_library(CP_LZ4_LIBRARY lz4 REQUIRED)

add_library(cp_cuda_compiler STATIC assemble.cpp cubin.cpp fatbin.cpp nvrtc.cpp options.cpp
                                    target.cpp toolchain.cpp toolkit.cpp)
target_include_directories(cp_cuda_compiler PUBLIC ${PROJECT_SOURCE_DIR}/adapters)
target_include_directories(cp_cuda_compiler SYSTEM PUBLIC ${CP_CUDA_INCLUDE})
target_link_libraries(cp_cuda_compiler PUBLIC cp_core PRIVATE cp_clang cp_kernel_headers ${CP_ZSTD_LIBRARY} ${CP_LZ4_LIBRARY})

file(GLOB shared CONFIGURE_DEPENDS ../gpu/*.cpp)
cp_add_adapter(cuda SOURCES adapter.cpp driver.cpp launch.cpp ${shared} LIBRARIES cp_cuda_compiler)
target_include_directories(cp_adapter_cuda PRIVATE .)
