find_program(CMAKE_Fortran_COMPILER gfortran)
if(NOT CMAKE_Fortran_COMPILER)
  cp_leave_out("the Fortran example" "there is no gfortran")
  return()
endif()
enable_language(Fortran)

set_source_files_properties(${CP_GENERATED}/cp.f90 PROPERTIES GENERATED ON)
add_executable(cp-fortran ${CP_GENERATED}/cp.f90 variables.f90)
add_dependencies(cp-fortran cp_generated cp_adapters)
target_link_libraries(cp-fortran PRIVATE cp::loader)
target_link_options(cp-fortran PRIVATE -static-libgfortran)

add_test(NAME example-fortran COMMAND cp-fortran ${CMAKE_CURRENT_SOURCE_DIR}/step.cu)
set_tests_properties(
  example-fortran PROPERTIES ENVIRONMENT "CP_ADAPTER=host;CP_LAYERS=validate;CP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache"
                             FAIL_REGULAR_EXPRESSION "libcp validation")
