# Helpers that declare the project's kinds of target.

# Reports a part that cannot be built here. With CP_REQUIRE_ALL that is an error.
function(cp_leave_out part reason)
  if(CP_REQUIRE_ALL)
    message(FATAL_ERROR "${part} cannot be built: ${reason}")
  endif()
  message(STATUS "Leaving out ${part}: ${reason}")
endfunction()

# Adds every folder under `parent` that has a CMakeLists.txt, in alphabetical order.
function(cp_add_subdirectories parent)
  file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# Lets `target` include the headers of a folder of source/ or adapters/, as in "ir/ptx/unit.hpp". With the scope
# PUBLIC, so can the targets that link it. The include path has a link to that folder alone, and never source/
# itself, so a file does not compile if it includes from a folder that its target does not link.
function(cp_show_headers target scope folder)
  cmake_path(ABSOLUTE_PATH folder NORMALIZE)
  string(REGEX REPLACE "/$" "" folder ${folder})
  file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR} ${folder})
  string(REGEX MATCH "/.*" name ${relative})
  set(root ${PROJECT_BINARY_DIR}/${relative}/headers)
  cmake_path(GET name PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}${parent})
  file(CREATE_LINK ${folder} ${root}${name} SYMBOLIC)
  target_include_directories(${target} ${scope} $<BUILD_INTERFACE:${root}>)
endfunction()

# cp_add_folder(target USES libraries... [SUBFOLDERS names...]): a static library of the .cpp files in the current
# folder and in those subfolders. It can include from the libraries that it uses, and from what those use.
function(cp_add_folder target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "USES;SUBFOLDERS")
  list(TRANSFORM ARG_SUBFOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${ARG_SUBFOLDERS})
  add_library(${target} STATIC ${sources})
  target_link_libraries(${target} PUBLIC ${ARG_USES})
  cp_show_headers(${target} PUBLIC .)
endfunction()

# cp_embed(target name file): the bytes of `file` become `std::string_view cp::embedded::<name>`,
# declared by #include "embedded/<name>.hpp".
function(cp_embed target name file)
  cmake_path(ABSOLUTE_PATH file)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.embedded)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} hex HEX)
  file(SIZE ${file} size)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  file(CONFIGURE OUTPUT ${folder}/embedded/${name}.hpp @ONLY CONTENT [[
#pragma once
#include <string_view>
namespace cp::embedded {
inline constexpr std::string_view @name@{"@bytes@", @size@};
}
]])
  target_include_directories(${target} SYSTEM PRIVATE ${folder})
endfunction()

# cp_add_test(name SOURCES ... LIBRARIES ...): a Catch2 program that CTest runs from the source root.
function(cp_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;LIBRARIES")
  add_executable(test-${name} ${ARG_SOURCES})
  target_link_libraries(test-${name} PRIVATE cp_test_main ${ARG_LIBRARIES})
  add_test(NAME ${name} COMMAND test-${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT CP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
endfunction()

# Exports the cp functions and nothing else. Such a library is never unloaded, since handles point into it.
function(cp_export_only_api target)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map"
                      "LINKER:-z,nodelete" "LINKER:--as-needed")
  if(NOT CP_SANITIZE)
    target_link_options(${target} PRIVATE "LINKER:--no-undefined")
  endif()
endfunction()

# cp_add_adapter(name USES libraries... [COMMON]): libcp_adapter_<name>.so, of the .cpp files in the current folder,
# on the runtime. COMMON adds those of adapters/common, which include this folder's headers by their bare names.
function(cp_add_adapter name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "COMMON" "" "USES")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(cp_adapter_${name} MODULE ${sources})
  target_link_libraries(cp_adapter_${name} PRIVATE ${ARG_USES} cp_runtime)
  cp_show_headers(cp_adapter_${name} PRIVATE .)
  if(ARG_COMMON)
    file(GLOB common CONFIGURE_DEPENDS ../common/*.cpp)
    target_sources(cp_adapter_${name} PRIVATE ${common})
    target_include_directories(cp_adapter_${name} PRIVATE .)
    cp_show_headers(cp_adapter_${name} PRIVATE ../common)
  endif()
  cp_export_only_api(cp_adapter_${name})
  target_link_options(cp_adapter_${name} PRIVATE "LINKER:--build-id") # It is in each key of the disk cache.
  add_dependencies(cp_adapters cp_adapter_${name})
endfunction()
add_custom_target(cp_adapters)
