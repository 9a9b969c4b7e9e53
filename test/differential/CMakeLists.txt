include(${PROJECT_SOURCE_DIR}/cmake/PythonTests.cmake)
if(CP_SANITIZE)
  return() # An interpreter that was built without a sanitizer cannot load libraries that were built with one.
elseif(NOT CP_TEST_PYTHON)
  cp_leave_out("the differential test" "no python3 has its packages; run scripts/setup --tests")
  return()
endif()

set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python)
cp_add_pytest(differential-self test_differential.py ${environment})

function(cp_add_seeds name seeds)
  add_test(NAME ${name} COMMAND ${CP_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${seeds} --on host:all
                                --jobs 1 --failures ${PROJECT_BINARY_DIR}/differential)
  set_tests_properties(${name} PROPERTIES TIMEOUT 1500 ENVIRONMENT ${environment})
endfunction()
# These seeds have found faults in guarded divisions, shifts, conversions, __dp4a, warp functions, lockstep
# and spinning.
cp_add_seeds(differential 65:115)
cp_add_seeds(differential-dense 1000005:1000015)
