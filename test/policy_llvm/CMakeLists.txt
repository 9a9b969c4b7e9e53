cp_add_test(policy_llvm SOURCES lower.cpp parse.cpp LIBRARIES cp_policy)
