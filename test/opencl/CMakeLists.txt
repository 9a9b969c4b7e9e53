if(NOT TARGET cp_adapter_opencl)
  return()
endif()
include(${PROJECT_SOURCE_DIR}/cmake/Pocl.cmake)
if(NOT CP_POCL_FOLDER)
  cp_leave_out("the opencl adapter's tests" "PoCL 7.1 is not installed; run scripts/setup --tests")
  return()
endif()

set(on_pocl CP_ADAPTER=opencl ${CP_ON_POCL})

add_library(opencl_lesser_driver MODULE lesser_driver.cpp ../support/driver_calls.cpp)
target_include_directories(opencl_lesser_driver PRIVATE ../support)
set_target_properties(opencl_lesser_driver PROPERTIES CXX_VISIBILITY_PRESET default
                                                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-ins/opencl)
set(layer $<TARGET_FILE:opencl_lesser_driver>)

cp_add_conformance_run(opencl ENVIRONMENT ${on_pocl})
cp_add_parity_run(opencl ${on_pocl})
cp_add_lifetime_run(opencl ${on_pocl})
cp_add_exit_run(opencl ${on_pocl})
cp_add_conformance_run(opencl-three-devices ENVIRONMENT ${on_pocl} "POCL_DEVICES=cpu cpu cpu" ARGUMENTS "[device-list]")
cp_add_conformance_run(opencl-coarse-svm ENVIRONMENT ${on_pocl} OPENCL_LAYERS=${layer} HIDE=usm,fine
                       ARGUMENTS "[memory],[transfer]~[large],[queue],[graph]~[variable],[native],[refusal]")

cp_add_test(opencl SOURCES discovery.cpp division.cpp function_pointers.cpp intel.cpp native.cpp opencl_c.cpp spirv.cpp
                           ../support/native_graphs.cpp
            LIBRARIES cp::loader cp_build)
target_compile_definitions(test-opencl PRIVATE POCL="${CP_POCL_FOLDER}" CPCTL="$<TARGET_FILE:cpctl>" LAYER="${layer}"
  COUNTED_DRIVER="${layer}")
add_dependencies(test-opencl cp_adapter_host cp_adapter_opencl cpctl opencl_lesser_driver)
set_property(TEST opencl APPEND PROPERTY ENVIRONMENT ${on_pocl} OPENCL_LAYERS=${layer})

add_test(NAME opencl-without-spirv COMMAND test-opencl "[any-driver],[no-spirv]")
set_property(TEST opencl-without-spirv PROPERTY ENVIRONMENT ${on_pocl} OPENCL_LAYERS=${layer} HIDE=usm,spirv
                                                            CP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)

add_test(NAME opencl-without-rounding COMMAND test-opencl "[no-rounding]")
set_property(TEST opencl-without-rounding PROPERTY ENVIRONMENT ${on_pocl} OPENCL_LAYERS=${layer} HIDE=rounding
                                                               CP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)

include(${PROJECT_SOURCE_DIR}/cmake/IntelOpenCl.cmake)
if(CP_ON_INTEL_CPU)
  cp_add_conformance_run(opencl-intel-cpu ENVIRONMENT CP_ADAPTER=opencl ${CP_ON_INTEL_CPU})
  # This driver's own binaries do not describe parameters, and it still runs the commands behind a wait that failed.
  add_test(NAME opencl-intel-cpu
           COMMAND test-opencl "[language],[any-driver]~\"A binary straight*\"~\"A command that failed*\"")
  set_property(TEST opencl-intel-cpu PROPERTY ENVIRONMENT CP_ADAPTER=opencl ${CP_ON_INTEL_CPU}
                                                          CP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
else()
  cp_leave_out("the tests on Intel's OpenCL runtime for CPUs" "it is not installed; run scripts/setup --tests")
endif()

# Intel's own driver with no GPU. It writes no timestamps then, so it must not wait for them.
find_file(CP_INTEL_ICD intel.icd PATHS /etc/OpenCL/vendors NO_DEFAULT_PATH)
if(NOT CP_INTEL_ICD)
  cp_leave_out("the opencl adapter's test on Intel's driver" "it is not installed; run scripts/setup --tests")
  return()
endif()
set(without_gpu ${PROJECT_SOURCE_DIR}/test/level_zero/without_gpu)
set(on_intel INTEL_ADAPTER=opencl OCL_ICD_VENDORS=${CP_INTEL_ICD} EnableTimestampWaitForQueues=0
             EnableTimestampWaitForEvents=0)
cp_add_conformance_run(opencl-intel LAUNCHER ${without_gpu} ENVIRONMENT ${on_intel} ARGUMENTS "[no-results]")
add_test(NAME opencl-intel COMMAND ${without_gpu} $<TARGET_FILE:test-opencl> "[intel]")
set_property(TEST opencl-intel PROPERTY ENVIRONMENT ${on_intel} CP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)

# Ponte Vecchio takes allocations of any size, so here the driver poses as an Arc GPU.
add_test(NAME opencl-intel-arc COMMAND ${without_gpu} env ProductFamilyOverride=dg2 HardwareInfoOverride=default
                                       $<TARGET_FILE:test-opencl> "[intel-arc]")
set_property(TEST opencl-intel-arc PROPERTY ENVIRONMENT ${on_intel})
