include(${PROJECT_SOURCE_DIR}/cmake/PythonTests.cmake)
if(CP_SANITIZE)
  return() # A program that cpcc builds cannot load libraries that have a sanitizer.
elseif(NOT CP_TEST_PYTHON)
  cp_leave_out("the tests of cpcc" "no python3 has their packages; run scripts/setup --tests")
  return()
endif()

cp_add_pytest(cpcc . CP_TEST_BUILD=${PROJECT_BINARY_DIR} CP_TEST_TARGETS=${CP_OFFLINE_TARGETS})
