# What the tests of the packages and of the Python binding need. Triton compiles for a named GPU without one.

if $tests; then
  apt_install git pkg-config dpkg-dev file
  pip_install python numpy wrapt pytest triton==3.6.0 PyYAML jinja2 ||
    leave_out "the Python tests" "their packages did not install"
  # PyTorch does not import without its CUDA libraries, so this takes 5.5 GB. The tests import few of its files.
  pip_install python-newest --no-compile numpy wrapt pytest torch==2.16.0 triton==3.9.0 ||
    leave_out "the tests of the newest Triton and PyTorch" "their packages did not install"
fi
if $tests || $wheel; then
  pip_install wheel scikit-build-core PyYAML jinja2 auditwheel patchelf wheel ||
    leave_out "the wheel" "its tools did not install"
fi
