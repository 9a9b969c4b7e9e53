# CUDA: an installed toolkit, or else NVIDIA's own wheels. The driver is the system's business.

has_cuda_part() {
  local root nvcc
  nvcc=$(command -v nvcc) && nvcc=$(dirname "$(readlink -f "$nvcc")")/..
  for root in "${CUDA_HOME:-}" "${CUDA_PATH:-}" "$nvcc" /usr/local/cuda "$data_folder/cuda"; do
    [ -z "$root" ] || [ ! -e "$root/$1" ] || return 0
  done
  return 1
}

if { $tests || [ -e /dev/nvidiactl ]; } && ! has_cuda_part include/nvJitLink.h; then
  if pip_install cuda-wheels "cuda-toolkit[nvcc,nvrtc,nvjitlink,cudart,cccl,crt,nvvm]==13.0.*"; then
    ln -sfn "$data_folder"/cuda-wheels/lib/python3*/site-packages/nvidia/cu13 "$data_folder/cuda"
  else
    leave_out "the cuda adapter" "NVIDIA's wheels did not install"
  fi
fi

if $tests && ! has_cuda_part bin/nvdisasm; then
  if ! conda_install cuda-tools cuda-nvdisasm=13.0; then
    if pip_install cuda-tools nvidia-cuda-nvdisasm; then
      ln -sf "$data_folder"/cuda-tools/lib/python3*/site-packages/nvidia/cu13/bin/* "$data_folder/cuda-tools/bin"
    else
      leave_out "the tests that read NVIDIA machine code" "nvdisasm did not install"
    fi
  fi
fi
