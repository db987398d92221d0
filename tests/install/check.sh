#!/usr/bin/env bash
# Installs the release build in each way that docs/installing.md gives, outside the checkout, and
# replays a recording there. `scripts/test --install` builds first, and then calls this.
# usage: tests/install/check.sh [prefix] [deb] [fetch] [pip] [bare] [systemc] [headers]     (default: all)

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../scripts/common.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

job=examples/recordings/matmul_32x128x32
# With the same flags and relative paths, ccache has most of the two builds from source already.
flags=(-DCMAKE_BUILD_TYPE=Release -DKTSIM_WERROR="${KTSIM_WERROR:-OFF}")
export CCACHE_BASEDIR=$work

quietly() {
  "$@" >"$work/log" 2>&1 || { cat "$work/log" >&2 && die "failed: $*"; }
}

is_rtl_result() { cmp - "$root/$job/expect/rtl.bin"; }

# usage: try_command PREFIX
try_command() {
  local ktsim=$1/bin/ktsim data=$1/share/ktsim
  [[ $("$ktsim" --version) == "$("$root/build/ktsim" --version)" ]]
  "$ktsim" run -q "$data/$job" --out result.bin
  is_rtl_result <result.bin
  "$ktsim" run -q "$data/firmware/softmax.kasm"
  if [[ -f $root/build/driver.elf ]]; then
    quietly "$ktsim" run "$data/$job" --firmware "$data/firmware/driver.elf" --out firmware.bin
    is_rtl_result <firmware.bin
  fi
  if grep -rlF "$root" "$1/lib" --include='*.cmake'; then die "those files name the checkout"; fi
}

# usage: try_libraries SOURCE BUILD CMAKE_ARGUMENT...
try_libraries() {
  quietly cmake -S "$1" -B "$2" "${@:3}"
  quietly cmake --build "$2" --target replay lane
  "$2/replay" "$root/$job" 2>cycles | is_rtl_result
  [[ $(<cycles) == '3520 cycles' && $("$2/lane") == 0x4700 ]] || die "wrong output from $2"
}

# The working tree as a repository, so that what is not committed yet is tried too.
git_url() {
  if [[ ! -d repository ]]; then
    git init -q -b main repository
    git -C "$root" --git-dir="$work/repository/.git" --work-tree=. add -A
    git -C repository -c user.name=test -c user.email=test@example.invalid commit -qm Snapshot
  fi
  echo "file://$work/repository"
}

check_prefix() {
  quietly cmake --install "$root/build" --prefix "$work/first"
  local prefix="$work/moved à la main"
  mv first "$prefix"
  try_command "$prefix"
  try_libraries "$prefix/share/ktsim/examples/library" found -GNinja -DCMAKE_PREFIX_PATH="$prefix"
}

check_deb() {
  command -v dpkg-deb >/dev/null || { echo "skipped: this system has no dpkg" && return; }
  quietly cpack --config "$root/build/CPackConfig.cmake" -B "$work/package"
  dpkg-deb --field package/ktsim_*.deb Depends | grep -q libsystemc || die "Depends lacks SystemC"
  dpkg-deb --extract package/ktsim_*.deb unpacked
  try_command "$work/unpacked/usr"
  command -v verilator >/dev/null || return 0
  quietly cmake -S "$root/tests/install/rtl" -B rtl -GNinja -DCMAKE_PREFIX_PATH="$work/unpacked/usr"
  quietly cmake --build rtl
  rtl/core_in_mesh -q --lockstep unpacked/usr/share/ktsim/examples/rtl/job
}

check_fetch() {
  # The first declaration wins. This one only adds the places that ccache knows.
  cat >places.cmake <<END
include(FetchContent)
FetchContent_Declare(ktsim GIT_REPOSITORY \${KTSIM_GIT} GIT_TAG main
                     SOURCE_DIR $work/fetched BINARY_DIR $work/fetched/build
                     PATCH_COMMAND mkdir -p build)
END
  try_libraries "$root/examples/library" fetching -G'Unix Makefiles' "${flags[@]}" \
    -DKTSIM_GIT="$(git_url)" -DCMAKE_PROJECT_uses_ktsim_INCLUDE="$work/places.cmake"
}

check_pip() {
  local python=$root/.tools/pip/bin/python
  CXX=${CXX:-c++} TMPDIR=$work CMAKE_ARGS=${flags[*]} quietly "$python" -m pip install \
    --no-build-isolation --no-index --no-deps --target site -C build-dir=build "git+$(git_url)"
  PYTHONPATH=site "$python" -c \
    'import sys, ktsim; sys.stdout.buffer.write(ktsim.run(sys.argv[1])[0])' "$root/$job" |
    is_rtl_result
  [[ -f site/ktsim/py.typed && -f site/ktsim/_core.pyi ]] || die "the package lacks its types"
}

check_bare() {
  quietly cmake -S "$root" -B bare -GNinja -DKTSIM_BUILD_TESTS=ON -DKTSIM_VERILATOR=OFF \
    -DKTSIM_RV32_GCC=OFF -DKTSIM_PYTHON=OFF
  for part in 'Python package is' 'driver.elf is' 'their tests, are'; do
    grep -q "$part off: ." log || die "configuring does not say why $part off"
  done
}

# The system's SystemC, dressed as one that CMake has installed.
check_systemc() {
  pkg-config --exists systemc || { echo "skipped: there is no systemc.pc" && return; }
  mkdir -p own/lib/cmake/SystemCLanguage
  cat >own/lib/cmake/SystemCLanguage/SystemCLanguageConfig.cmake <<END
add_library(SystemC::systemc INTERFACE IMPORTED)
target_compile_options(SystemC::systemc INTERFACE $(pkg-config --cflags systemc))
target_link_libraries(SystemC::systemc INTERFACE $(pkg-config --libs systemc))
END
  SYSTEMC_HOME=$work/own quietly cmake -S "$root" -B with_own -GNinja -DKTSIM_BUILD_TESTS=OFF
  grep -q "is from $work/own" log || die "configuring does not take the SystemC in SYSTEMC_HOME"
}

# Each public header compiles alone, which a build in parts does not show.
check_headers() {
  local patterns standard
  patterns=$(sed -n '/^## Public headers/,/^## The/p' "$root/docs/architecture.md" |
    grep -oE '(isa|sc_models|testbench)/[a-z0-9_/{,}]*(\.h|\*)' | sed 's/\*$/*.h/' | xargs)
  standard=$(sed -n 's/^KTSIM_SC_CPLUSPLUS:STRING=//p' "$root/build/CMakeCache.txt")
  (cd "$root" && eval "ls $patterns") | xargs -P "$CMAKE_BUILD_PARALLEL_LEVEL" -I{} \
    "${CXX:-c++}" -std=c++20 -fsyntax-only -I"$root" -DSC_CPLUSPLUS="$standard" -include {} -x c++ /dev/null
}

[[ $# -gt 0 ]] || set -- prefix deb fetch pip bare systemc headers
for way in "$@"; do
  declare -F "check_$way" >/dev/null || die "there is no way called $way"
  echo "== $way"
  "check_$way"
done
