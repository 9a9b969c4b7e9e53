include(${PROJECT_SOURCE_DIR}/cmake/PythonTests.cmake)
cp_return_unless_programs_run("the tests of the device library")

cp_add_pytest(device-library . CP_TEST_BUILD=${PROJECT_BINARY_DIR} CP_TEST_TARGETS=${CP_OFFLINE_TARGETS}
              CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER})
