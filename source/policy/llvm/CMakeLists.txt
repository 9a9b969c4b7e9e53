add_library(cp_policy_llvm STATIC instruction.cpp ir.cpp syntax.cpp types.cpp)
target_link_libraries(cp_policy_llvm PUBLIC cp_policy)
