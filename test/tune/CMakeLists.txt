cp_add_test(tune SOURCES policy_file.cpp proof.cpp search.cpp tolerance.cpp trials.cpp
            ${PROJECT_SOURCE_DIR}/source/tools/policy_file.cpp LIBRARIES cp_tune_parts cp::tune cp_policy_syntax)
target_include_directories(test-tune PRIVATE ${PROJECT_SOURCE_DIR}/source)
add_dependencies(test-tune cp_adapters)
set_property(TEST tune APPEND PROPERTY ENVIRONMENT CP_ADAPTER=host CP_LAYERS=validate)
