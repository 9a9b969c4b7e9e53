# What the tests of the packages and of the Python binding need. Triton compiles for a named GPU without one.

if $tests; then
  apt_install git pkg-config dpkg-dev file
  pip_install python numpy pytest triton==3.6.0 scikit-build-core PyYAML jinja2 ||
    leave_out "the Python tests" "their packages did not install"
fi
