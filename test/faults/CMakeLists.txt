find_package(CLI11 REQUIRED)

add_library(faults_job STATIC job.cpp)
target_include_directories(faults_job PUBLIC .)
target_link_libraries(faults_job PUBLIC cp::loader)
target_compile_options(faults_job PRIVATE -O0)

add_executable(test-faults branch.cpp device_fault.cpp driver.cpp heap.cpp injector.cpp main.cpp rounds.cpp stack.cpp
               tuning.cpp)
target_include_directories(test-faults PRIVATE ../support)
target_link_libraries(test-faults PRIVATE faults_job cp::tune cp_support CLI11::CLI11)
target_compile_definitions(test-faults PRIVATE ADDR2LINE="${CMAKE_ADDR2LINE}")
set_source_files_properties(branch.cpp device_fault.cpp main.cpp rounds.cpp tuning.cpp PROPERTIES COMPILE_OPTIONS -O0)
add_dependencies(test-faults cp_adapter_host)

# cp_add_fault_runs(adapter DEPTH n PARTS ... ARGUMENTS ... ENVIRONMENT ...): faults-<adapter> and faults-<adapter>-build.
function(cp_add_fault_runs adapter)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "DEPTH" "PARTS;ARGUMENTS;ENVIRONMENT")
  add_test(NAME faults-${adapter} COMMAND test-faults ${adapter} allocations ${ARG_PARTS} --depth ${ARG_DEPTH} ${ARG_ARGUMENTS})
  add_test(NAME faults-${adapter}-build COMMAND test-faults ${adapter} cold-build --depth ${ARG_DEPTH} ${ARG_ARGUMENTS})
  set_tests_properties(faults-${adapter} faults-${adapter}-build PROPERTIES TIMEOUT 900
                       ENVIRONMENT "${ARG_ENVIRONMENT}" FAIL_REGULAR_EXPRESSION "rule broken")
endfunction()

# cp_add_relay(adapter soname stand_in): a library with the driver's SONAME, which is kept out of lib/.
function(cp_add_relay adapter soname stand_in)
  add_library(${adapter}_relay MODULE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/relays/${adapter}.cpp)
  target_include_directories(${adapter}_relay PRIVATE $<TARGET_PROPERTY:cp_adapter_${adapter},INCLUDE_DIRECTORIES>)
  target_compile_options(${adapter}_relay PRIVATE -O0)
  target_link_options(${adapter}_relay PRIVATE LINKER:-soname,${soname})
  set_target_properties(${adapter}_relay PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-ins/relays)
  add_dependencies(${adapter}_relay cp_generated)
  add_custom_target(faults-${adapter} DEPENDS test-faults ${adapter}_relay cp_adapter_${adapter} ${stand_in})
endfunction()

function(cp_add_faults_on_stand_ins)
  set(parts PARTS driver-calls lost-device)
  include(${PROJECT_SOURCE_DIR}/cmake/Pocl.cmake)
  if(TARGET cuda_stand_in)
    cp_add_relay(cuda libcuda.so.1 cuda_stand_in)
    cp_add_fault_runs(cuda DEPTH 2 ${parts} kernel-fault ARGUMENTS --driver $<TARGET_FILE:cuda_stand_in>
                      ENVIRONMENT ${CP_ON_CUDA_STAND_IN})
  endif()
  if(TARGET hip_stand_in)
    cp_add_relay(hip libamdhip64.so.6 hip_stand_in)
    cmake_path(GET CP_HIPRTC PARENT_PATH rocm_lib)
    cp_add_fault_runs(hip DEPTH 1 ${parts} ARGUMENTS --driver $<TARGET_FILE:hip_stand_in>
                      ENVIRONMENT ROCM_PATH=$<TARGET_FILE_DIR:hip_stand_in>/..:${rocm_lib}/..)
  endif()
  if(TARGET ze_stand_in)
    find_library(CP_ZE_LOADER libze_loader.so.1 REQUIRED)
    cp_add_relay(level_zero libze_loader.so.1 ze_stand_in)
    cp_add_fault_runs(level_zero DEPTH 1 ${parts} ARGUMENTS --driver ${CP_ZE_LOADER}
                      ENVIRONMENT ZE_ENABLE_ALT_DRIVERS=$<TARGET_FILE:ze_stand_in> ${CP_ON_POCL})
  endif()
  if(TARGET opencl_lesser_driver)
    find_library(CP_ICD_LOADER libOpenCL.so.1 REQUIRED)
    cp_add_relay(opencl libOpenCL.so.1 "")
    cp_add_fault_runs(opencl DEPTH 2 ${parts} ARGUMENTS --driver ${CP_ICD_LOADER} ENVIRONMENT ${CP_ON_POCL})
    add_test(NAME faults-opencl-compiler COMMAND test-faults opencl driver-build --driver ${CP_ICD_LOADER})
    set_tests_properties(faults-opencl-compiler PROPERTIES TIMEOUT 900 ENVIRONMENT "${CP_ON_POCL}")
  endif()
endfunction()

cp_add_fault_runs(host DEPTH 2 PARTS kernel-fault ENVIRONMENT CP_HOST_DEVICES=2)
add_test(NAME faults-layers COMMAND test-faults host allocations --depth 1)
set_tests_properties(faults-layers PROPERTIES TIMEOUT 900 ENVIRONMENT CP_LAYERS=validate,trace)
add_test(NAME faults-tuner COMMAND test-faults host tuner --depth 1)
set_tests_properties(faults-tuner PROPERTIES TIMEOUT 900)
# The stand-ins are declared in folders that come after this one.
cmake_language(DEFER DIRECTORY .. CALL cp_add_faults_on_stand_ins)
