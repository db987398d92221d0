#!/usr/bin/env bash
# Checks that the tuned datapaths use AVX-512's dot product and never AVX-VNNI's, which a
# disassembler marks `{vex}`. Running them shows the difference on only some processors.
# usage: tests/isa/check_instructions.sh OBJDUMP LIBRARY
set -euo pipefail

"$1" --disassemble --no-show-raw-insn "$2" | awk '
  />:$/ { symbol = $2 }
  /vpdpbusd/ { ++products }
  /[{]vex[}]/ { print "AVX-VNNI in " symbol $0; ++strays }
  END {
    if (!products) print "no vpdpbusd at all"
    exit strays || !products
  }'
