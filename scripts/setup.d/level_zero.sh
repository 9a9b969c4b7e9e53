# Level Zero: the headers and the loader, and Intel's compiler (ocloc), which comes with its driver.

# Ubuntu packages ocloc and the Level Zero driver apart from the OpenCL one.
intel_packages() {
  local package
  for package in intel-ocloc libze-intel-gpu1; do
    ! apt-cache show "$package" >/dev/null 2>&1 || echo "$package"
  done
}

apt_install spirv-headers
if $tests || grep -qsx 0x8086 /sys/class/drm/renderD*/device/vendor; then
  if [ "$(uname -m)" = x86_64 ]; then
    apt_install libze1 libze-dev intel-opencl-icd
    # shellcheck disable=SC2046
    apt_install $(intel_packages)
  else
    leave_out "the level_zero adapter" "Intel's packages are for x86-64"
  fi
fi

# The distributions' spirv-val cannot read SPV_INTEL_cache_controls.
if $tests; then
  conda_install spirv-tools spirv-tools=2026.4 ||
    leave_out "the tests of policies on SPIR-V" "there is no micromamba to install spirv-val"
fi
