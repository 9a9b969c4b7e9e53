include(${PROJECT_SOURCE_DIR}/cmake/PythonTests.cmake)
if(CP_SANITIZE)
  return() # An interpreter that was built without a sanitizer cannot load libraries that were built with one.
elseif(NOT CP_TEST_PYTHON OR NOT TARGET cp_python)
  cp_leave_out("the Python tests" "no python3 has their packages; run scripts/setup --tests")
  return()
endif()

set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python TRITON_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/triton)
cp_add_pytest(python "test_c.py;test_host.py;test_launcher.py;test_copies.py;test_mutates.py;test_tuning.py;test_layout.py" ${environment} CP_ADAPTER=host
              CP_HOST_DEVICES=2 CP_LAYERS=validate CC=${CMAKE_C_COMPILER})
if(TARGET cpctl)
  cp_add_pytest(npy test_npy.py CP_ADAPTER=host CP_TEST_CPCTL=$<TARGET_FILE:cpctl>)
endif()
if(TARGET cuda_stand_in)
  cp_add_pytest(python-streams test_streams.py ${environment} ${CP_ON_CUDA_STAND_IN} CUDA_STAND_IN_TARGETS=sm_90
                CP_LAYERS=validate,trace)
endif()
if(TARGET cp_adapter_cuda)
  cp_add_pytest(python-triton test_triton.py ${environment})
  cp_add_pytest(python-signals test_signals.py ${environment})
  execute_process(COMMAND ${CP_TEST_PYTHON} -c "import torch, cupy; assert torch.cuda.is_available()"
                  RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(status EQUAL 0)
    cp_add_pytest(python-gpu gpu ${environment})
  endif()

  # The interpreter above has the oldest Triton. This one has the newest, with its PyTorch.
  find_program(CP_TEST_NEWEST_PYTHON python3 HINTS ${CP_DATA_FOLDERS} PATH_SUFFIXES libcp/python-newest/bin
               NO_DEFAULT_PATH)
  if(CP_TEST_NEWEST_PYTHON)
    set(CP_TEST_PYTHON ${CP_TEST_NEWEST_PYTHON})
    cp_add_pytest(python-newest "test_triton.py;test_torch.py;test_torch_tuning.py" ${environment}
                  TORCHINDUCTOR_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/inductor)
  else()
    cp_leave_out("the tests of the newest Triton and PyTorch" "run scripts/setup --tests")
  endif()
endif()
