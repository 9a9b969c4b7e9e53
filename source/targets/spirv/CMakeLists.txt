if(CP_SPIRV_INCLUDE)
  cp_add_folder(cp_target_spirv USES cp_target_clang)
  cp_embed(cp_target_spirv prelude_h prelude.h)
endif()
