find_path(CP_SPIRV_INCLUDE spirv/unified1/spirv.core.grammar.json)
if(NOT CP_SPIRV_INCLUDE)
  cp_leave_out("SPIR-V, and with it the level_zero and opencl adapters" "there are no spirv-headers")
  cp_add_folder(cp_ir USES cp_support SUBFOLDERS llvm ptx)
  return()
endif()
cp_add_folder(cp_ir USES cp_support SUBFOLDERS llvm ptx spirv)

set(grammar ${CP_SPIRV_INCLUDE}/spirv/unified1)
add_custom_command(OUTPUT spirv_grammar.inc
  COMMAND ${CP_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/spirv/grammar.py ${grammar} spirv_grammar.inc
  DEPENDS spirv/grammar.py ${grammar}/spirv.core.grammar.json)
target_sources(cp_ir PRIVATE spirv_grammar.inc)
target_include_directories(cp_ir SYSTEM PUBLIC ${CP_SPIRV_INCLUDE} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
