# CP_TEST_PYTHON is an interpreter that has what scripts/setup.d/python.sh installs.
function(cp_python_can_test result python)
  execute_process(COMMAND ${python} -c "import numpy, pytest, wrapt" RESULT_VARIABLE status
                  OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(CP_TEST_PYTHON python3 HINTS ${CP_DATA_FOLDERS}
             PATH_SUFFIXES libcp/python/bin VALIDATOR cp_python_can_test)

# cp_add_pytest(name path [VARIABLE=value ...])
function(cp_add_pytest name path)
  add_test(NAME ${name} COMMAND ${CP_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider ${path}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 1500 ENVIRONMENT
                                          "CP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache;${ARGN}")
endfunction()

# Leaves the calling CMakeLists.txt if its pytest suite, `part`, cannot build programs with cpcc and run them.
macro(cp_return_unless_programs_run part)
  if(CP_SANITIZE)
    return() # A program that cpcc builds cannot load libraries that have a sanitizer.
  elseif(NOT CP_TEST_PYTHON)
    cp_leave_out("${part}" "no python3 has their packages; run scripts/setup --tests")
    return()
  endif()
endmacro()
