# gdb, under which a test runs a host kernel.

if $tests; then apt_install gdb; fi
