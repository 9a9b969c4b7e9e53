# A minimal adapter to copy and grow. It needs libcp's headers and none of its libraries.
#
#   cmake -B build && cmake --build build
#   CP_ADAPTER_PATH=$PWD/build CP_ADAPTER=minimal cp-conformance --binary kernels.txt
cmake_minimum_required(VERSION 3.20)
project(cp_adapter_minimal LANGUAGES C)

find_package(cp REQUIRED)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cp_adapter_minimal MODULE ${sources})
set_target_properties(cp_adapter_minimal PROPERTIES C_STANDARD 99 C_VISIBILITY_PRESET hidden)
target_include_directories(cp_adapter_minimal PRIVATE $<TARGET_PROPERTY:cp::loader,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(cp_adapter_minimal PRIVATE Threads::Threads)
