cp_add_folder(cp_target_cpu USES cp_target_clang SUBFOLDERS lockstep)
# The scheduler runs at most pauses of a kernel, and its loops are written to be vectorised.
if(NOT CP_SANITIZE)
  set_source_files_properties(scheduler.cpp PROPERTIES COMPILE_OPTIONS -O3)
endif()
