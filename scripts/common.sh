# Shared by the shell scripts here.

die() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}

if [ "$(id -u)" = 0 ]; then
  data_folder=/usr/local/share/libcp
else
  data_folder=${XDG_DATA_HOME:-$HOME/.local/share}/libcp
fi

# Configures build/release and builds the given targets, or all. In CI a part that is left out is an error.
build() {
  local require=OFF
  [ "${CI:-}" != true ] || require=ON
  cmake --preset release -DCP_REQUIRE_ALL=$require
  cmake --build --preset release --parallel "$(nproc)" ${1:+--target "$@"}
}
