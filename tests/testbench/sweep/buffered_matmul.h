// A small matmul whose result depends on timing, or does not.
#pragma once

#include "tests/support/program.h"

namespace ktsim::test {

/// Two steps of K. With one bank, the second step's FILL of A lands under the first one's sweep
/// unless DRAM is slow.
inline Capture buffered_matmul(int banks) {
  constexpr int kGroups = 16;
  constexpr int kBlocks = 2;
  constexpr int kEntries = kGroups * kBlocks;
  Program program;
  for (int step = 0; step < 2; ++step) {
    const int bank = step % banks;
    ClusterInstruction sweep = gemm(kGroups, kGroups, kBlocks, bank);
    sweep.acc = step != 0;
    program.send(kCluster,
                 {fill(Side::kA, program.random_entries(kEntries), kEntries, bank),
                  fill(Side::kB, program.random_entries(kEntries), kEntries, bank), sweep});
  }
  program.send(kCluster, drain(program.output(kGroups * kGroups), kGroups * kGroups));
  return program.capture();
}

}  // namespace ktsim::test
