# Functions for projects that use libcp, installed or as a subproject. docs/cpcc.md describes them.

# Compiles `source` with cpcc to a file in the build tree, whose path `result` receives. The file is made again
# when the source, a header that it includes or cpcc changes. The remaining arguments are cpcc's.
function(_cp_compile result target source suffix)
  cmake_path(ABSOLUTE_PATH source NORMALIZE)
  cmake_path(GET source FILENAME name)
  string(SHA1 hash "${source};${ARGN}")
  string(SUBSTRING ${hash} 0 8 hash)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.cpcc/$<CONFIG>)
  set(output ${folder}/${name}.${hash}${suffix})

  set(folders $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
  set(macros $<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>)
  set(standard $<TARGET_PROPERTY:${target},CXX_STANDARD>)
  set(options "$<$<BOOL:${folders}>:-I$<JOIN:${folders},$<SEMICOLON>-I>>"
              "$<$<BOOL:${macros}>:--define-one=$<JOIN:${macros},$<SEMICOLON>--define-one=>>"
              "$<$<BOOL:${standard}>:-std=gnu++${standard}>" "-Xcompiler=-fPIC ${CMAKE_CXX_FLAGS}")
  foreach(configuration ${CMAKE_CONFIGURATION_TYPES} ${CMAKE_BUILD_TYPE})
    string(TOUPPER ${configuration} upper)
    string(REPLACE ">" "$<ANGLE-R>" flags "${CMAKE_CXX_FLAGS_${upper}}")
    list(APPEND options "$<$<CONFIG:${configuration}>:-Xcompiler=${flags}>")
  endforeach()

  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
    COMMAND cp::cpcc ${options} ${ARGN} -MD -MF ${output}.d ${source} -o ${output}
    DEPENDS ${source} cp::cpcc
    DEPFILE ${output}.d
    COMMENT "Compiling ${name} with cpcc"
    COMMAND_EXPAND_LISTS VERBATIM)
  set(${result} ${output} PARENT_SCOPE)
endfunction()

# Reads the arguments that both functions have, and leaves cpcc's options in `options`.
macro(_cp_read_arguments function)
  if(ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${function} does not know the arguments: ${ARG_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT CMAKE_CXX_COMPILER_LOADED)
    message(FATAL_ERROR "${function} needs the language CXX; add it to project()")
  endif()
  set(options ${ARG_OPTIONS})
  list(TRANSFORM ARG_TARGETS PREPEND --target=)
  list(APPEND options ${ARG_TARGETS})
endmacro()

# cp_target_sources(target SOURCES files... [SEPARABLE] [TARGETS names...] [OPTIONS options...])
# Adds CUDA and HIP files to an executable or a library. With SEPARABLE they may use each other's device code.
function(cp_target_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "SEPARABLE" "" "SOURCES;TARGETS;OPTIONS")
  _cp_read_arguments(cp_target_sources)
  if(NOT ARG_SOURCES)
    message(FATAL_ERROR "cp_target_sources needs SOURCES")
  endif()
  set(step -c)
  if(ARG_SEPARABLE)
    set(step -dc)
  endif()
  set(objects "")
  foreach(source ${ARG_SOURCES})
    _cp_compile(object ${target} ${source} .o ${step} ${options})
    list(APPEND objects ${object})
  endforeach()
  if(ARG_SEPARABLE)
    add_custom_command(
      OUTPUT ${object}.linked.o
      COMMAND cp::cpcc -dlink ${options} ${objects} -o ${object}.linked.o
      DEPENDS ${objects} cp::cpcc
      COMMENT "Linking the device code of ${target}"
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects ${object}.linked.o)
  endif()
  target_sources(${target} PRIVATE ${objects})
  target_link_libraries(${target} PRIVATE cp::runtime_api)
  if("${options} ${CMAKE_CXX_FLAGS}" MATCHES "-fopenmp") # Clang's code for OpenMP needs LLVM's library.
    find_library(CP_LIBOMP NAMES omp libomp.so.5 REQUIRED)
    target_link_libraries(${target} PRIVATE ${CP_LIBOMP})
  endif()
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
endfunction()

# cp_embed_kernels(target NAME name SOURCE file [TARGETS names...] [OPTIONS options...])
# Builds a file's kernels and puts the bundle in the target. "<name>.hpp" then declares `cp::Image <name>()`.
function(cp_embed_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "NAME;SOURCE" "TARGETS;OPTIONS")
  _cp_read_arguments(cp_embed_kernels)
  if(NOT ARG_SOURCE OR NOT ARG_NAME MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "cp_embed_kernels needs a SOURCE, and a NAME that a C++ function can have")
  endif()
  _cp_compile(bundle ${target} ${ARG_SOURCE} .cpb -fatbin ${options})
  cmake_path(GET ARG_SOURCE FILENAME file)

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.cpcc/include)
  file(CONFIGURE OUTPUT ${folder}/${ARG_NAME}.hpp @ONLY CONTENT [[
#pragma once
#include <cp/cp.hpp>
// The kernels of @file@.
cp::Image @ARG_NAME@();
]])
  add_custom_command(
    OUTPUT ${bundle}.cpp
    COMMAND ${CMAKE_COMMAND} -Dname=${ARG_NAME} -Dfile=${file} -Dbundle=${bundle} -P
            ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/cp-embed.cmake
    DEPENDS ${bundle}
    VERBATIM)
  target_sources(${target} PRIVATE ${bundle}.cpp)
  target_include_directories(${target} PRIVATE ${folder})
  target_compile_features(${target} PRIVATE cxx_std_17)
  target_link_libraries(${target} PRIVATE cp::loader)
endfunction()
