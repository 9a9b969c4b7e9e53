# The opencl adapter builds for Intel's GPUs with these too, and they need no Level Zero.
if(TARGET cp_spirv_toolchain)
  add_library(cp_intel_binary STATIC binary.cpp)
  target_include_directories(cp_intel_binary PUBLIC ${PROJECT_SOURCE_DIR}/adapters)
  target_link_libraries(cp_intel_binary PUBLIC cp_support)
  add_library(cp_intel_toolchain STATIC evidence.cpp ocloc.cpp system_scope.cpp toolchain.cpp)
  target_link_libraries(cp_intel_toolchain PUBLIC cp_intel_binary cp_spirv_toolchain)
endif()

find_path(CP_LEVEL_ZERO_INCLUDE level_zero/ze_api.h)
if(NOT CP_LEVEL_ZERO_INCLUDE OR NOT TARGET cp_spirv_toolchain)
  cp_leave_out("the level_zero adapter" "the Level Zero or SPIR-V headers are missing")
  return()
endif()

cp_add_adapter(level_zero
  SOURCES adapter.cpp advice.cpp backlog.cpp command_list.cpp driver.cpp events.cpp graph.cpp module.cpp queue.cpp
          runtime.cpp sharing.cpp timing.cpp transfer.cpp
  LIBRARIES cp_intel_toolchain Threads::Threads)
target_include_directories(cp_adapter_level_zero SYSTEM PRIVATE ${CP_LEVEL_ZERO_INCLUDE})
