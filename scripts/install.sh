# How scripts/setup and scripts/test-stacks install what is missing. Source common.sh first.

apt_updated=false
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

apt_install() {
  local package missing=()
  command -v dpkg-query >/dev/null || die "this system has no apt; install the equivalents of: $*"
  for package in "$@"; do
    [ "$(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "setup: installing ${missing[*]}"
  $apt_updated || as_root apt-get update -qq
  apt_updated=true
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# leave_out PART REASON: a clear line, and in CI a failure.
leave_out() {
  echo "setup: leaving out $1: $2" >&2
  [ "${CI:-}" != true ] || die "CI must test everything"
}

# True if $data_folder/NAME was installed with exactly these packages.
is_installed() { [ "$(cat "$data_folder/$1/.packages" 2>/dev/null)" = "${*:2}" ]; }
mark_installed() { echo "${*:2}" >"$data_folder/$1/.packages"; }

# conda_install NAME PACKAGE...: from conda-forge into $data_folder/NAME. False if there is no micromamba.
conda_install() {
  ! is_installed "$@" || return 0
  command -v micromamba >/dev/null || return 1
  echo "setup: installing ${*:2} from conda-forge"
  rm -rf "${data_folder:?}/$1"
  local said
  said=$(micromamba create -y -p "$data_folder/$1" -c conda-forge "${@:2}" 2>&1) ||
    die "micromamba could not install ${*:2}:"$'\n'"$(tail -n 20 <<<"$said")"
  mark_installed "$@"
}

# pip_install NAME PACKAGE...: into the virtual environment $data_folder/NAME.
pip_install() {
  ! is_installed "$@" || return 0
  echo "setup: installing ${*:2} from PyPI"
  /usr/bin/python3 -m venv --clear "$data_folder/$1" &&
    "$data_folder/$1/bin/pip" install -q --disable-pip-version-check "${@:2}" && mark_installed "$@"
}
