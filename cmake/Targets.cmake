# Helpers that declare the project's kinds of target.

# Reports a part that cannot be built here. With CP_REQUIRE_ALL that is an error.
function(cp_leave_out part reason)
  if(CP_REQUIRE_ALL)
    message(FATAL_ERROR "${part} cannot be built: ${reason}")
  endif()
  message(STATUS "Leaving out ${part}: ${reason}")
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

# cp_add_adapter(name SOURCES ... LIBRARIES ...): libcp_adapter_<name>.so, on the shared core.
function(cp_add_adapter name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;LIBRARIES")
  add_library(cp_adapter_${name} MODULE ${ARG_SOURCES})
  target_link_libraries(cp_adapter_${name} PRIVATE ${ARG_LIBRARIES} cp_core)
  cp_export_only_api(cp_adapter_${name})
  add_dependencies(cp_adapters cp_adapter_${name})
endfunction()
add_custom_target(cp_adapters)
