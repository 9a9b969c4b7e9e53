# `cpctl exec` and `cpctl tune -- program`, on the CUDA stand-in.
if(NOT TARGET cp_preload OR NOT TARGET cuda_stand_in)
  return()
endif()
include(${PROJECT_SOURCE_DIR}/cmake/CudaTools.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/PythonTests.cmake)
if(NOT CP_CUDA_TOOLS_FOUND OR NOT CP_TEST_PYTHON)
  cp_leave_out("the tests of cpctl exec" "nvcc or pytest is missing; run scripts/setup")
  return()
endif()

add_executable(test-exec-app app.cpp)
target_include_directories(test-exec-app SYSTEM PRIVATE ${CP_CUDA_INCLUDE})
target_link_libraries(test-exec-app PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
add_dependencies(test-exec-app cpctl cuda_stand_in)

add_executable(test-exec-linked-app app.cpp)
target_compile_definitions(test-exec-linked-app PRIVATE LINKED)
target_link_libraries(test-exec-linked-app PRIVATE cuda_stand_in Threads::Threads)
target_compile_options(test-exec-app PRIVATE -O0)
target_compile_options(test-exec-linked-app PRIVATE -O0)

cp_add_pytest(exec . CP_TEST_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} CP_TEST_NVCC=${CP_NVCC}
              CP_TEST_CC=${CMAKE_C_COMPILER} ${CP_ON_CUDA_STAND_IN})
