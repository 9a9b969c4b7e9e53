# NVIDIA's compilers of CUDA 12 and of the newest CUDA 13, from its wheels. Sourced by scripts/test-stacks.

# install_cuda VERSION: makes $data_folder/cuda-VERSION/root, which is laid out like a toolkit.
install_cuda() {
  local folder=$data_folder/cuda-$1 suffix="" part wheels=() parts=(cuda-nvrtc nvjitlink cuda-nvcc cuda-runtime)
  if [[ $1 == 12.* ]]; then suffix=-cu12; else parts+=(cuda-crt); fi
  for part in "${parts[@]}"; do wheels+=("nvidia-$part$suffix==$1.*"); done
  pip_install "cuda-$1" --no-deps "${wheels[@]}" || die "NVIDIA's wheels of CUDA $1 did not install"
  mkdir -p "$folder/root"
  for part in "$folder"/lib/python3*/site-packages/nvidia/*/; do cp -rlf "$part". "$folder/root"; done
}

if ! $quick; then
  roots=""
  for version in 12.1 12.4 12.8 13.5; do
    install_cuda $version
    roots+=:$data_folder/cuda-$version/root
  done
  CP_TEST_CUDA_ROOTS=${roots#:} CP_TEST_BIN=$PWD/build/release/bin python3 -B test/tools/test_cuda_toolkits.py Releases
fi
