add_executable(write-samples write.cpp)
target_link_libraries(write-samples PRIVATE cp::loader cp_build)
target_compile_options(write-samples PRIVATE -O0)

cp_add_test(stored SOURCES code.cpp formats.cpp LIBRARIES cp::loader cp_build)
target_compile_definitions(test-stored PRIVATE TARGETS="${CP_OFFLINE_TARGETS}")
add_dependencies(test-stored cp_adapters)

# The other adapters run the stored code on the drivers that their own tests use.
function(add_stored_run adapter tags)
  add_test(NAME stored-${adapter} COMMAND test-stored ${tags} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(stored-${adapter} PROPERTIES TIMEOUT 900 ENVIRONMENT
                       "CP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache;CP_ADAPTER=${adapter};${ARGN}")
endfunction()

include(${PROJECT_SOURCE_DIR}/cmake/Pocl.cmake)
if(TARGET cp_adapter_opencl AND CP_ON_POCL)
  add_stored_run(opencl [ir] ${CP_ON_POCL})  # Its binary is for one processor and one driver.
endif()
if(TARGET ze_stand_in)
  add_stored_run(level_zero [binary],[ir] ZE_ENABLE_ALT_DRIVERS=$<TARGET_FILE:ze_stand_in> ${CP_ON_POCL})
endif()
if(TARGET hip_stand_in)
  cmake_path(GET CP_HIPRTC PARENT_PATH rocm_lib)
  add_stored_run(hip [binary],[ir] ROCM_PATH=${PROJECT_BINARY_DIR}/stand-ins/rocm:${rocm_lib}/..)
endif()
