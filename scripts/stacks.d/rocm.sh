# ROCm 7.2, from Debian's packages in the sid root. Sourced by scripts/test-stacks.
# shellcheck shell=bash disable=SC2154

install_sid
rocm_work=$PWD/build/release/stacks/rocm
rm -rf "$rocm_work"
mkdir -p "$rocm_work"/{include,lib}

echo "rocm: libcp's declarations against the headers"
ln -s "$data_folder"/sid/usr/include/{hip,amd_comgr} "$rocm_work/include"
grep -q 'define HIP_VERSION_MAJOR 7' "$rocm_work/include/hip/hip_version.h" || die "the sid root has no ROCm 7"
"${CXX:-c++}" -std=c++20 -fsyntax-only -Isource -Iadapters -isystem "$rocm_work/include" test/hip/headers.cpp

# with_rocm [NAME=VALUE]... PROGRAM [ARGUMENT]...: runs a program of the build tree on the hip adapter. Like CTest,
# it has a time limit, and also fails on a line from the stand-in or the validation layer.
with_rocm() {
  timeout 900 scripts/in-sid env -u ROCM_PATH -u LD_LIBRARY_PATH CP_ADAPTER=hip CP_CACHE_DIR="$rocm_work/cache" \
    "$@" 2>&1 | tee "$rocm_work/log"
  ! grep -E 'rule broken|libcp validation: leaked|was released, or never was' "$rocm_work/log" ||
    die "with ROCm 7, libcp misused the stand-in or a handle"
}

echo "rocm: hiprtc and comgr, and the bits in their machine code"
rocm_cases=()
! $quick || rocm_cases=("[quick]")
with_rocm HIP_TEST_NEWER_TARGETS=1 build/release/bin/test-hip-compiler "${rocm_cases[@]}"

if ! $quick; then
  if [ ! -e /dev/kfd ]; then
    echo "rocm: the real runtime, with no GPU"
    rocm_said=$(with_rocm build/release/bin/cpctl devices || true)
    grep -q 'hipInit of .*libamdhip64.so.7.* gives hipError' <<<"$rocm_said" ||
      die "ROCm 7's runtime did not say why it has no device: $rocm_said"
  fi

  echo "rocm: conformance over the stand-in"
  # The stand-in's wrapper of comgr was linked with ROCm 6.3's, and asks for the real one by that name.
  ln -s "$(scripts/in-sid sh -c 'echo /usr/lib/*/libamd_comgr.so.3')" "$rocm_work/lib/libamd_comgr.so.2"
  with_rocm ROCM_PATH="$PWD/build/release/stand-ins/rocm" LD_LIBRARY_PATH="$rocm_work/lib" CP_LAYERS=validate \
    build/release/bin/cp-conformance
fi
