# What the stand-ins for CUDA and HIP share. Each adds its own API, and its own way to run a kernel.
add_library(stand_in_core STATIC graphs.cpp kernels.cpp memory.cpp rules.cpp sharing.cpp streams.cpp
                                 ../support/driver_calls.cpp)
target_include_directories(stand_in_core PUBLIC .. ../support)
target_link_libraries(stand_in_core PUBLIC cp_support)
if(NOT CP_SANITIZE)
  target_compile_options(stand_in_core PRIVATE -O1)
endif()
