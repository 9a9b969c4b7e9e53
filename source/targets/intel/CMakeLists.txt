if(CP_SPIRV_INCLUDE)
  cp_add_folder(cp_target_intel USES cp_target_spirv)
endif()
