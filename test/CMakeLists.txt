find_package(Catch2 REQUIRED)

# Test code is built without optimisation: Catch2's macros make that several times faster.
add_library(cp_catch INTERFACE)
target_include_directories(cp_catch INTERFACE ${PROJECT_SOURCE_DIR}/test/support)
target_compile_options(cp_catch INTERFACE -O0)
set_target_properties(cp_catch PROPERTIES INTERFACE_CP_USES_CATCH ON COMPATIBLE_INTERFACE_BOOL CP_USES_CATCH)
target_link_libraries(cp_catch INTERFACE Catch2::Catch2)

add_library(cp_test_main STATIC support/main.cpp)
target_link_libraries(cp_test_main PUBLIC cp_catch)

include(${PROJECT_SOURCE_DIR}/cmake/OfflineTargets.cmake)

# Each folder here with a CMakeLists.txt is one group of tests.
file(GLOB groups CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(group ${groups})
  cmake_path(GET group PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
