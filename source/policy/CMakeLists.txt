# The syntax stands alone, so that the loader can check a policy file without carrying any lowering.
add_library(cp_policy_syntax STATIC flags.cpp rule.cpp)
target_link_libraries(cp_policy_syntax PUBLIC cp_support)

add_library(cp_policy STATIC names.cpp report.cpp)
target_link_libraries(cp_policy PUBLIC cp_policy_syntax)
