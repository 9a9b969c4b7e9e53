include(${PROJECT_SOURCE_DIR}/cmake/PythonTests.cmake)
cp_return_unless_programs_run("the tests of cpcc")

cp_add_pytest(cpcc . CP_TEST_BUILD=${PROJECT_BINARY_DIR} CP_TEST_TARGETS=${CP_OFFLINE_TARGETS})
