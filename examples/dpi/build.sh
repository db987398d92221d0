#!/usr/bin/env bash
# Verilates the benches against libktsim.so, into DIRECTORY/Vbenches.
# usage: examples/dpi/build.sh DIRECTORY [DIRECTORY_OF_LIBKTSIM]
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
root=$here/../..
library=$(cd "${2:-$root/build}" && pwd)

mkdir -p "${1:?name a directory for the program}"

# Make cannot work in a path that has spaces, as DIRECTORY may.
objects=$(mktemp -d)
trap 'rm -rf "$objects"' EXIT
verilator --binary -Wall --top-module benches --Mdir "$objects" \
  -j 2 -MAKEFLAGS "-s OPT_FAST=-O0 OPT_GLOBAL=-O0" \
  -LDFLAGS "-L'$library' -Wl,-rpath,'$library' -lktsim" \
  "$root"/testbench/rtl/ktsim_{pkg,scoreboard}.sv "$root"/examples/rtl/small_*.sv \
  "$here"/{fma_kernel,port_bench,lane_bench,machine_bench,benches}.sv
cp "$objects/Vbenches" "$1"
