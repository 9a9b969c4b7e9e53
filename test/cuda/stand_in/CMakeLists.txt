# The stand-in is a CUDA folder with a driver, and wrappers of ptxas and nvJitLink. NVRTC comes from the real one.
set(folder ${PROJECT_BINARY_DIR}/stand-ins/cuda)
cmake_path(GET CP_CUDA_INCLUDE PARENT_PATH toolkit)

# The interpreter stands for generated code, so like that it is always optimised and never instrumented.
add_library(cuda_stand_in_machine OBJECT ptx/accesses.cpp ptx/arithmetic.cpp ptx/control.cpp ptx/machine.cpp)
target_compile_options(cuda_stand_in_machine PRIVATE -O2 -fno-sanitize=all)
target_include_directories(cuda_stand_in_machine SYSTEM PRIVATE ${CP_CUDA_INCLUDE})
target_link_libraries(cuda_stand_in_machine PRIVATE stand_in_core)

# It has the driver's SONAME, so a program that links it gives it to the adapter. It is kept out of lib/.
add_library(cuda_stand_in SHARED calls.cpp devices.cpp graph_nodes.cpp graphs.cpp libraries.cpp look_up.cpp
                                 memory.cpp modules.cpp sharing.cpp streams.cpp ptx/body.cpp ptx/program.cpp)
set_target_properties(cuda_stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${folder})
target_include_directories(cuda_stand_in PUBLIC . ../..)
target_include_directories(cuda_stand_in SYSTEM PUBLIC ${CP_CUDA_INCLUDE})
target_compile_options(cuda_stand_in PRIVATE -O0)
target_link_libraries(cuda_stand_in PRIVATE cuda_stand_in_machine stand_in_core cp_ir cp_preload_protocol)
# As in the driver, one function's call of another is not seen by a preloaded library.
target_link_options(cuda_stand_in PRIVATE "LINKER:-Bsymbolic-functions")

add_library(cuda_stand_in_nvjitlink MODULE tools/nvjitlink.cpp)
target_link_libraries(cuda_stand_in_nvjitlink PRIVATE -Wl,--no-as-needed ${CP_NVJITLINK} ${CMAKE_DL_LIBS})
file(STRINGS ${CP_CUDA_INCLUDE}/cuda.h version REGEX "^#define CUDA_VERSION ")
string(REGEX REPLACE ".* (..)0?([0-9]+)0$" "_\\1_\\2" suffix "${version}")
target_compile_definitions(cuda_stand_in_nvjitlink PRIVATE VERSION_SUFFIX=${suffix})
set_target_properties(cuda_stand_in_nvjitlink PROPERTIES OUTPUT_NAME nvJitLink SUFFIX .so.13
                                                         LIBRARY_OUTPUT_DIRECTORY ${folder}/lib)
add_dependencies(cuda_stand_in cuda_stand_in_nvjitlink)

if(CP_PTXAS)
  add_executable(cuda_stand_in_ptxas tools/ptxas.cpp)
  target_compile_definitions(cuda_stand_in_ptxas PRIVATE REAL_PTXAS="${CP_PTXAS}")
  target_link_libraries(cuda_stand_in_ptxas PRIVATE cp_support)
  set_target_properties(cuda_stand_in_ptxas PROPERTIES OUTPUT_NAME ptxas RUNTIME_OUTPUT_DIRECTORY ${folder}/bin)
  add_dependencies(cuda_stand_in cuda_stand_in_ptxas)
endif()

# The environment in which the cuda adapter runs on the stand-in.
set(CP_ON_CUDA_STAND_IN CP_ADAPTER=cuda CUDA_HOME=${folder}:${toolkit} LD_LIBRARY_PATH=${folder} CACHE INTERNAL "")
