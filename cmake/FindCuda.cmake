# Sets CP_CUDA_INCLUDE and CP_CUDA_BIN. Only the headers are needed to build the adapter.
find_program(CP_NVCC nvcc)
set(cp_cuda_roots $ENV{CUDA_HOME} $ENV{CUDA_PATH})
if(CP_NVCC)
  file(REAL_PATH ${CP_NVCC} cp_nvcc_real)
  cmake_path(GET cp_nvcc_real PARENT_PATH cp_nvcc_folder)
  list(APPEND cp_cuda_roots ${cp_nvcc_folder}/..)
endif()
list(APPEND cp_cuda_roots /usr/local/cuda $ENV{XDG_DATA_HOME}/libcp/cuda $ENV{HOME}/.local/share/libcp/cuda
     /usr/local/share/libcp/cuda)

function(cp_has_cuda_headers result folder)
  if(NOT EXISTS ${folder}/cuda.h OR NOT EXISTS ${folder}/nvrtc.h)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_path(CP_CUDA_INCLUDE nvJitLink.h HINTS ${cp_cuda_roots} PATH_SUFFIXES include VALIDATOR cp_has_cuda_headers)
find_path(CP_CUDA_BIN ptxas HINTS ${cp_cuda_roots} PATH_SUFFIXES bin)
