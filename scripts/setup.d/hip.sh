# HIP: an installed ROCm 6 or 7, or else conda-forge's runtime and compiler. Building needs neither.

apt_install zlib1g-dev
if $tests; then apt_install clang-tools-19; fi  # For clang-offload-bundler.

has_rocm() {
  local root
  for root in "${ROCM_PATH:-}" /opt/rocm; do
    [ -z "$root" ] || ! compgen -G "$root/lib/libhiprtc.so.[67]" >/dev/null || return 0
  done
  compgen -G "/usr/lib/$(uname -m)-linux-gnu/libhiprtc.so.[67]" >/dev/null
}

if { $tests || [ -e /dev/kfd ]; } && ! has_rocm; then
  conda_install rocm hip-runtime-amd=6.3.3 rocm-comgr rocm-device-libs ||
    leave_out "AMD's runtime and compiler" "there is no ROCm 6 or 7, and no micromamba to install one"
fi
