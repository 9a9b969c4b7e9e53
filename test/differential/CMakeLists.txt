include(${PROJECT_SOURCE_DIR}/cmake/PythonTests.cmake)
if(CP_SANITIZE)
  return() # An interpreter that was built without a sanitizer cannot load libraries that were built with one.
elseif(NOT CP_TEST_PYTHON)
  cp_leave_out("the differential test" "no python3 has its packages; run scripts/setup --tests")
  return()
endif()

set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python)
cp_add_pytest(differential-self test_differential.py ${environment})
