cp_add_test(registry SOURCES registry.cpp LIBRARIES cp::loader)
