if(NOT TARGET cp_adapter_level_zero)
  return()
endif()

find_path(CP_SPIRV_TOOLS spirv-val NO_DEFAULT_PATH PATH_SUFFIXES libcp/spirv-tools/bin
          PATHS ${CP_DATA_FOLDERS})
if(NOT CP_OCLOC OR NOT CP_SPIRV_TOOLS)
  cp_leave_out("the tests of policies on SPIR-V" "ocloc or spirv-val is missing")
  return()
endif()

cp_add_test(policy-spirv SOURCES lowering.cpp machine_code.cpp LIBRARIES cp::loader cp_policy)
target_compile_definitions(test-policy-spirv PRIVATE SPIRV_TOOLS="${CP_SPIRV_TOOLS}")
add_dependencies(test-policy-spirv cp_adapter_level_zero)
