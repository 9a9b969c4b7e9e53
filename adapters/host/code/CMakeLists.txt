add_library(cp_host_code STATIC
  accesses.cpp architecture.cpp arithmetic.cpp binary.cpp c_library.cpp clang.cpp constant_shifts.cpp context.cpp
  control_flow.cpp division.cpp float_mode.cpp load.cpp manifest.cpp merge.cpp neighbours.cpp pauses.cpp polls.cpp
  private_memory.cpp regions.cpp retarget.cpp runtime.cpp scheduler.cpp thread_loops.cpp toolchain.cpp turns.cpp
  yields.cpp)
target_include_directories(cp_host_code PUBLIC ..)
target_link_libraries(cp_host_code PUBLIC cp_policy_llvm cp_clang)
cp_embed(cp_host_code assert_h builtin/assert.h)
cp_embed(cp_host_code cp_host_integers_h builtin/cp_host_integers.h)
cp_embed(cp_host_code cp_host_intrinsics_h builtin/cp_host_intrinsics.h)
cp_embed(cp_host_code cp_host_math_h builtin/cp_host_math.h)
cp_embed(cp_host_code cp_host_warp_h builtin/cp_host_warp.h)
cp_embed(cp_host_code prelude_h builtin/prelude.h)
# The scheduler runs at most pauses of a kernel, and its loops are written to be vectorised.
if(NOT CP_SANITIZE)
  set_source_files_properties(scheduler.cpp PROPERTIES COMPILE_OPTIONS -O3)
endif()
