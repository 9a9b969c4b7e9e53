cp_add_folder(cp_target_cpu USES cp_target_clang SUBFOLDERS lockstep)
# The scheduler runs at most pauses of a kernel, and its loops are written to be vectorised.
if(NOT CP_SANITIZE)
  set_source_files_properties(scheduler.cpp PROPERTIES COMPILE_OPTIONS -O3)
endif()

# The mathematical functions, once for each size of vector.
function(cp_add_mathematics bytes)
  add_library(cp_mathematics_${bytes} OBJECT mathematics/functions.cpp)
  target_include_directories(cp_mathematics_${bytes} PRIVATE $<TARGET_PROPERTY:cp_target_cpu,INCLUDE_DIRECTORIES>)
  target_compile_definitions(cp_mathematics_${bytes} PRIVATE CP_TABLE=table_${bytes})
  target_compile_options(cp_mathematics_${bytes} PRIVATE -O3 -ffp-contract=off ${ARGN})
  target_sources(cp_target_cpu PRIVATE $<TARGET_OBJECTS:cp_mathematics_${bytes}>)
endfunction()
cp_add_mathematics(16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  cp_add_mathematics(32 -march=x86-64-v3)
  cp_add_mathematics(64 -march=x86-64-v4)
endif()
