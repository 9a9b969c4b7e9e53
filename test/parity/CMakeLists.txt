add_test(NAME feature-table COMMAND ${CP_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/test_feature_table.py)

# This run takes the host and each GPU that shows. Each test driver adds its own with cp_add_parity_run.
cp_add_test(parity SOURCES parity.cpp LIBRARIES cp::loader cp_support)
add_dependencies(test-parity cp_adapters)
