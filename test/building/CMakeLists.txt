# Tests of building that need a process of their own, or more than the public API. The rules about inputs, options
# and linking are in conformance/tests/inputs_matrix.cpp.

# Each adapter's conformance run tries a sample of that file's table. The host's compiler is quick enough for all of it.
cp_add_conformance_run(host-all-inputs ENVIRONMENT CP_ADAPTER=host CP_TEST_ALL_INPUTS=1 ARGUMENTS "[inputs]~[offline]")

# The folder of each other adapter's tests adds a run of this.
add_executable(test-at-exit at_exit.cpp)
target_link_libraries(test-at-exit PRIVATE cp::loader)
target_compile_options(test-at-exit PRIVATE -O0)
add_dependencies(test-at-exit cp_adapters)
cp_add_exit_run(host CP_ADAPTER=host)

cp_add_test(ignored-sigchld SOURCES ignored_sigchld.cpp LIBRARIES cp::loader cp_support)
target_compile_definitions(test-ignored-sigchld PRIVATE OFFLINE_TARGETS="${CP_OFFLINE_TARGETS}")
set_property(TEST ignored-sigchld APPEND PROPERTY ENVIRONMENT_MODIFICATION CP_ADAPTER=unset:)
add_dependencies(test-ignored-sigchld cp_adapters)

if(CMAKE_EXPORT_COMPILE_COMMANDS)
  add_test(NAME layout COMMAND ${CP_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_layout.py)
  set_tests_properties(layout PROPERTIES ENVIRONMENT CP_TEST_BUILD=${CMAKE_BINARY_DIR})
else()
  cp_leave_out("the test of which folder may include which" "it needs CMAKE_EXPORT_COMPILE_COMMANDS")
endif()

include(${PROJECT_SOURCE_DIR}/cmake/PythonTests.cmake)
if(CP_SANITIZE)
  return() # An interpreter that was built without a sanitizer cannot load libraries that were built with one.
elseif(CP_TEST_PYTHON AND TARGET cpctl)
  cp_add_pytest(kernel-names test_kernel_names.py PYTHONPATH=${PROJECT_BINARY_DIR}/python CP_ADAPTER=host
                CP_TEST_CPCTL=$<TARGET_FILE:cpctl>)
else()
  cp_leave_out("the test of kernels' names" "it needs cpctl and the Python tests' packages; run scripts/setup --tests")
endif()
