# shellcheck shell=bash
# What the scripts share. They source it; it is not run.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

die() {
  echo "${0##*/}: $*" >&2
  exit 2
}

# usage: stage NAME COMMAND...
# Runs a command, and says how long it took.
stage() {
  local TIMEFORMAT="== $1: %0R s; of CPU, %0U s user and %0S s system"
  time "${@:2}"
}

# Configures a preset with the tests on. KTSIM_WERROR=ON makes warnings errors.
configure() {
  cmake -S "$root" --preset "$1" --log-level=WARNING \
    -DKTSIM_BUILD_TESTS=ON -DKTSIM_WERROR="${KTSIM_WERROR:-OFF}" >/dev/null
}

# Ninja's default of two jobs more than there are cores only adds memory pressure.
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

# With paths relative to the root, a copy of the tree finds what this one has compiled.
export CCACHE_BASEDIR=$root

# Where scripts/setup puts what the system does not package.
PATH=$PATH:$root/.tools/ruff/bin

# Lists the project's files whose names match a pattern, relative to the root.
sources() {
  (cd "$root" && find . \( -path './build*' -o -path './.*' \) -prune -o -type f -name "$1" -print) |
    sed 's|^\./||' | sort
}

# usage: recorded EXAMPLE KEY
recorded() {
  sed -n "s/^ *\"$2\": \"\{0,1\}\([^\",]*\).*/\1/p" "$root/examples/$1/expect/digest.json"
}

# usage: has_rtl_digest EXAMPLE FILE
has_rtl_digest() {
  [[ $(sha256sum <"$2") == "$(recorded "$1" sha256) "* ]]
}
