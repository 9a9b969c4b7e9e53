# A user's project. It finds an installed libcp, or with CP_URL fetches it.
cmake_minimum_required(VERSION 3.25)
project(consumer VERSION 2.0 LANGUAGES C CXX)

function(describe_settings result)
  get_cmake_property(names VARIABLES)
  list(FILTER names INCLUDE REGEX "^(CMAKE_(C_FLAGS|C_STANDARD|BUILD_|INSTALL_|EXPORT_|POSITION|.*_OUTPUT_DIR)|CPACK_)")
  list(REMOVE_DUPLICATES names)
  foreach(name ${names})
    string(APPEND text "${name}=${${name}}\n")
  endforeach()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

describe_settings(before)
if(CP_URL)
  include(FetchContent)
  # These folders give the compiler the paths that it sees in the checkout, so that ccache can answer.
  FetchContent_Declare(cp GIT_REPOSITORY ${CP_URL} GIT_TAG main SOURCE_DIR ${CMAKE_BINARY_DIR}/cp
                       BINARY_DIR ${CMAKE_BINARY_DIR}/cp/build/release
                       PATCH_COMMAND ${CMAKE_COMMAND} -E make_directory build/release)
  FetchContent_MakeAvailable(cp)
else()
  find_package(cp 0.1 REQUIRED)
endif()
describe_settings(after)
if(NOT before STREQUAL after)
  message(FATAL_ERROR "libcp changed this project's settings from\n${before}to\n${after}")
endif()

add_executable(main_job main_job.c)
set_target_properties(main_job PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(main_job PRIVATE -pedantic -Wall -Wextra -Werror)
target_link_libraries(main_job PRIVATE cp::loader)

# CUDA files that use each other's device code, in a static library, and a program with embedded kernels.
add_library(scaling STATIC)
target_include_directories(scaling PRIVATE include)
target_compile_definitions(scaling PRIVATE START=3)
cp_target_sources(scaling SEPARABLE SOURCES scale.cu launch.cu TARGETS host)

add_executable(scaled scaled.cpp)
target_link_libraries(scaled PRIVATE scaling)
target_include_directories(scaled PRIVATE include)
cp_embed_kernels(scaled NAME fill_kernels SOURCE fill.cu TARGETS host)
