# What find_package(cp) reads.
include(${CMAKE_CURRENT_LIST_DIR}/cp-targets.cmake)

cmake_policy(VERSION 3.20...3.25)
include(${CMAKE_CURRENT_LIST_DIR}/cp-functions.cmake)
