# The syntax stands alone, so that the loader can check a policy file without carrying any lowering.
add_library(cp_policy_syntax STATIC flags.cpp rule.cpp)
target_link_libraries(cp_policy_syntax PUBLIC cp_support)

add_library(cp_policy STATIC
  assignment.cpp bodies.cpp marker.cpp names.cpp operands.cpp plan.cpp report.cpp source.cpp targets.cpp
  flow/flow.cpp flow/origins.cpp flow/solver.cpp flow/terms.cpp
  ptx/code.cpp ptx/definitions.cpp ptx/editor.cpp ptx/externals.cpp
  ptx/lexer.cpp ptx/program.cpp ptx/ptx.cpp ptx/qualifiers.cpp
  ptx/struct_copy.cpp ptx/translate.cpp ptx/unit.cpp ptx/values.cpp)
target_link_libraries(cp_policy PUBLIC cp_policy_syntax)
