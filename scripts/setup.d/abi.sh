# libabigail, with which scripts/abi compares the libraries with their baseline.

if $tests; then apt_install abigail-tools; fi
