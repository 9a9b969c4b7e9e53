include(${PROJECT_SOURCE_DIR}/cmake/PythonTests.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Pocl.cmake)
find_program(CP_CMARK cmark)
if(CP_SANITIZE)
  return() # The manual's programs are built as it says, with no sanitizer.
elseif(NOT CP_TEST_PYTHON OR NOT CP_CMARK OR NOT TARGET cpctl)
  cp_leave_out("the tests of the manual" "cmark, pytest or cpctl is missing; run scripts/setup --tests")
  return()
endif()

# CP_TEST_ON_<adapter> is the environment in which that adapter runs with no GPU, parted by |.
set(backends "")
if(TARGET cp_adapter_opencl AND CP_ON_POCL)
  list(JOIN CP_ON_POCL | on_pocl)
  list(APPEND backends CP_TEST_ON_opencl=${on_pocl})
endif()
# Folders are read in the alphabet's order, so only a generator expression can see the stand-in from here.
list(APPEND backends $<$<TARGET_EXISTS:hip_stand_in>:CP_TEST_ON_hip=ROCM_PATH=${PROJECT_BINARY_DIR}/stand-ins/rocm>)

cp_add_pytest(docs . CP_TEST_BUILD=${PROJECT_BINARY_DIR} CP_TEST_REQUIRE_ALL=$<BOOL:${CP_REQUIRE_ALL}>
              CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER} ${backends})
