# OpenCL: the headers and the ICD loader, the translator to SPIR-V (which level_zero uses too), and for tests
# two drivers that run kernels on the CPU.

apt_install opencl-c-headers
if $tests || compgen -G '/dev/dri/renderD*' >/dev/null || compgen -G '/etc/OpenCL/vendors/*.icd' >/dev/null; then
  # Vendors' toolkits bring ICD loaders of their own.
  /sbin/ldconfig -p | grep -F libOpenCL.so.1 >/dev/null || apt_install ocl-icd-libopencl1
  if apt-cache show llvm-spirv-19 >/dev/null 2>&1; then
    apt_install llvm-spirv-19
  else
    conda_install spirv llvm-spirv-19 ||
      leave_out "building source for opencl and level_zero" "there is no llvm-spirv-19, and no micromamba to install it"
  fi
fi

if $tests; then
  conda_install pocl pocl-cpu=7.1 || leave_out "the tests that run on PoCL" "there is no micromamba to install it"
  if [ "$(uname -m)" = x86_64 ]; then
    conda_install intel-opencl intel-opencl-rt=2026.2 ||
      leave_out "the tests that run on Intel's OpenCL runtime for CPUs" "there is no micromamba to install it"
  fi
fi
