if(TARGET cp_target_nvidia)
  cp_add_adapter(cuda COMMON USES cp_target_nvidia)
endif()
