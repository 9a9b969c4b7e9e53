find_path(CP_LEVEL_ZERO_INCLUDE level_zero/ze_api.h)
if(NOT CP_LEVEL_ZERO_INCLUDE OR NOT TARGET cp_spirv_toolchain)
  cp_leave_out("the level_zero adapter" "the Level Zero or SPIR-V headers are missing")
  return()
endif()

add_library(cp_intel_binary STATIC binary.cpp)
target_include_directories(cp_intel_binary PUBLIC ${PROJECT_SOURCE_DIR}/adapters)
target_link_libraries(cp_intel_binary PUBLIC cp_support)

cp_add_adapter(level_zero
  SOURCES adapter.cpp command_list.cpp driver.cpp events.cpp evidence.cpp module.cpp ocloc.cpp queue.cpp
          runtime.cpp toolchain.cpp transfer.cpp
  LIBRARIES cp_intel_binary cp_spirv_toolchain Threads::Threads)
target_include_directories(cp_adapter_level_zero SYSTEM PRIVATE ${CP_LEVEL_ZERO_INCLUDE})
