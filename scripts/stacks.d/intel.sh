# Intel's current compiler and GPU driver, from Debian sid. With no GPU the driver checks commands and runs none.
# shellcheck shell=bash disable=SC2154

install_sid

# in_sid [VARIABLE=VALUE]... COMMAND [ARGUMENT]...
in_sid() {
  scripts/in-sid env INTEL_IS_CURRENT=1 CP_CACHE_DIR="$PWD/build/release/test-cache" \
    ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1 "$@"
}
programs=$PWD/build/release/bin
without_gpu=$PWD/test/level_zero/without_gpu

if $quick; then
  in_sid "$programs/test-policy-spirv" "[current],Each policy is*,No shape of access*,On pvc an atomic*"
else
  in_sid "$programs/test-policy-spirv" "*,[current]"
  for machine in pvc:2 pvc:1 dg2:1 bmg:1 lnl-m:1; do
    echo "test-stacks: intel: ${machine#*:} of ${machine%:*}"
    on_machine=("INTEL_PRODUCT=${machine%:*}" "INTEL_DEVICES=${machine#*:}" "$without_gpu")
    cases="~[migration]"
    case $machine in pvc:1 | dg2:1) cases="*,[migration]" ;; esac
    in_sid "${on_machine[@]}" "$programs/test-level_zero-intel" "$cases"
    # No event is ever written, which the tests that are left out ask about.
    [ "${machine%:*}" != pvc ] || in_sid CP_LAYERS=validate "${on_machine[@]}" "$programs/cp-conformance" \
      '[no-results]~"An imported event*"~"Nothing behind a held*"~"Commands of zero size*"'
  done
fi
