cp_add_folder(cp_target_cpu USES cp_target_clang)
foreach(header assert cp_host_integers cp_host_intrinsics cp_host_math cp_host_warp prelude)
  cp_embed(cp_target_cpu ${header}_h builtin/${header}.h)
endforeach()
# The scheduler runs at most pauses of a kernel, and its loops are written to be vectorised.
if(NOT CP_SANITIZE)
  set_source_files_properties(scheduler.cpp PROPERTIES COMPILE_OPTIONS -O3)
endif()
