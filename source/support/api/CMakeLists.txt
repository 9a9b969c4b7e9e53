# What the spec generates at build time, and the hand-written code under it that the loader and the runtime share.

function(cp_python_can_generate result python)
  execute_process(COMMAND ${python} -c "import yaml, jinja2" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
if(SKBUILD)
  set(CP_PYTHON ${Python_EXECUTABLE} CACHE FILEPATH "" FORCE)
endif()
find_program(CP_PYTHON python3 PATHS /usr/bin VALIDATOR cp_python_can_generate)
if(NOT CP_PYTHON)
  message(FATAL_ERROR "No python3 with PyYAML and Jinja2 was found: run scripts/setup")
endif()

set(folder ${PROJECT_BINARY_DIR}/generated)
set(CP_GENERATED ${folder} PARENT_SCOPE)
file(GLOB_RECURSE inputs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/spec/*.yml
     ${PROJECT_SOURCE_DIR}/scripts/generator/*.py ${PROJECT_SOURCE_DIR}/scripts/generator/*.j2)
set(outputs c.py checks.hpp cp.f90 entry_points.cpp enum_names.cpp formats.hpp loader_api.hpp
            runtime_api.hpp runtime_table.cpp tracing.cpp validation.cpp)
list(TRANSFORM outputs PREPEND ${folder}/)
add_custom_command(
  OUTPUT ${outputs}
  COMMAND ${CP_PYTHON} ${PROJECT_SOURCE_DIR}/scripts/generate --build-dir ${folder}
  DEPENDS ${inputs}
  COMMENT "Generating code from the spec")
add_custom_target(cp_generated DEPENDS ${outputs})

add_library(cp_api STATIC arguments.cpp ${folder}/enum_names.cpp)
add_dependencies(cp_api cp_generated)
target_include_directories(cp_api PUBLIC ${PROJECT_BINARY_DIR})
target_link_libraries(cp_api PUBLIC cp_support)
