include(${PROJECT_SOURCE_DIR}/cmake/PythonTests.cmake)
if(CP_SANITIZE OR NOT CP_INSTALL OR NOT PROJECT_IS_TOP_LEVEL)
  return() # Packages are made from plain builds.
elseif(NOT CP_TEST_PYTHON)
  cp_leave_out("the tests of the packages" "no python3 has their packages; run scripts/setup --tests")
  return()
endif()

set(environment CP_ADAPTER=host CP_TEST_BUILD=${PROJECT_BINARY_DIR} CXX=${CMAKE_CXX_COMPILER})
cp_add_pytest(install-packages test_packages.py ${environment})
cp_add_pytest(install-from-source test_from_source.py ${environment})
