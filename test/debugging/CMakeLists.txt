include(${PROJECT_SOURCE_DIR}/cmake/PythonTests.cmake)
if(CP_SANITIZE)
  return() # The programs bring a sanitizer of their own, or none.
elseif(NOT CP_TEST_PYTHON)
  cp_leave_out("the tests of debugging" "no python3 has their packages; run scripts/setup --tests")
  return()
endif()

cp_add_pytest(debugging . CPCC=$<TARGET_FILE:cpcc> CPCTL=$<TARGET_FILE:cpctl>)
