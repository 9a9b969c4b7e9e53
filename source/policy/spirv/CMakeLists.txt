find_path(CP_SPIRV_INCLUDE spirv/unified1/spirv.core.grammar.json)
if(NOT CP_SPIRV_INCLUDE)
  cp_leave_out("SPIR-V, and with it the level_zero and opencl adapters" "there are no spirv-headers")
  return()
endif()

set(grammar ${CP_SPIRV_INCLUDE}/spirv/unified1)
add_custom_command(OUTPUT spirv_grammar.inc
  COMMAND ${CP_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/grammar.py ${grammar} spirv_grammar.inc
  DEPENDS grammar.py ${grammar}/spirv.core.grammar.json)

add_library(cp_policy_spirv STATIC
  access.cpp controls.cpp emitter.cpp grammar.cpp index.cpp lower.cpp module.cpp pointers.cpp spirv_grammar.inc)
target_include_directories(cp_policy_spirv SYSTEM PUBLIC ${CP_SPIRV_INCLUDE} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(cp_policy_spirv PUBLIC cp_policy)
