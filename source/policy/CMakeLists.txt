add_library(cp_policy INTERFACE)
target_link_libraries(cp_policy INTERFACE cp_support)
