if(TARGET cp_target_amd)
  cp_add_adapter(hip COMMON USES cp_target_amd)
endif()
