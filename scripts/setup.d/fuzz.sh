# The runtimes of libFuzzer and of clang's sanitizers, for scripts/fuzz.

if $tests; then apt_install libclang-rt-19-dev; fi
