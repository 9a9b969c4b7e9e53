include(${PROJECT_SOURCE_DIR}/cmake/PythonTests.cmake)
if(CP_SANITIZE)
  return() # A program that cpcc builds cannot load libraries that have a sanitizer.
elseif(NOT CP_TEST_PYTHON OR NOT TARGET cpctl)
  cp_leave_out("the tests of whole files" "they need cpctl and a python3 from scripts/setup --tests")
  return()
endif()

cp_add_pytest(whole-files . CP_TEST_BUILD=${PROJECT_BINARY_DIR} CP_TEST_TARGETS=${CP_OFFLINE_TARGETS})
