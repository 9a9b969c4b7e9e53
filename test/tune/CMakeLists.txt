cp_add_test(tune SOURCES proof.cpp search.cpp tolerance.cpp trials.cpp LIBRARIES cp_tune_parts cp::tune)
add_dependencies(test-tune cp_adapters)
set_property(TEST tune APPEND PROPERTY ENVIRONMENT CP_ADAPTER=host CP_LAYERS=validate)
