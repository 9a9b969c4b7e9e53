cmake_minimum_required(VERSION 3.25)
project(cp VERSION 0.1.0 LANGUAGES C CXX)

option(CP_BUILD_TESTS "Build the conformance suite, tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(CP_REQUIRE_ALL "Fail, instead of leaving a part out, when its SDK or tool is absent" OFF)
set(CP_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/Settings.cmake)
include(cmake/Targets.cmake)

add_subdirectory(source/support)
add_subdirectory(source/api)
add_subdirectory(source/policy)
add_subdirectory(source/policy/llvm)
add_subdirectory(source/layers)
add_subdirectory(source/loader)
add_subdirectory(source/core)
add_subdirectory(adapters/host)
add_subdirectory(adapters/cuda)

if(CP_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
