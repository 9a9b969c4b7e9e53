cp_add_adapter(host USES cp_target_cpu)
if(CP_SANITIZE)
  set_source_files_properties(runtime.cpp PROPERTIES COMPILE_DEFINITIONS CP_SANITIZED)
endif()
