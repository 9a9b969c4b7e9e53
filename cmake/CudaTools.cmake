# NVIDIA's offline tools, with which tests and benchmarks check lowered PTX. Sets CP_CUDA_TOOLS_FOUND.
set(CP_CUDA_TOOLS_FOUND TRUE)
foreach(tool nvcc ptxas nvdisasm cuobjdump)
  string(TOUPPER CP_${tool} variable)
  find_program(${variable} ${tool} PATHS
    $ENV{CUDA_PATH}/bin /usr/local/cuda/bin $ENV{XDG_DATA_HOME}/libcp/cuda-tools/bin
    $ENV{HOME}/.local/share/libcp/cuda-tools/bin /usr/local/share/libcp/cuda-tools/bin)
  if(NOT ${variable})
    set(CP_CUDA_TOOLS_FOUND FALSE)
  endif()
endforeach()
