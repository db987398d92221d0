// The `main` of a program that replays captures with foreign units in the mesh.
#pragma once

#include <vector>

#include "testbench/cosim/seated_rtl.h"

namespace ktsim {

/// Both take `--lockstep` and most flags of `ktsim run`, and return its exit statuses.
int seat_main(int argc, char** argv, const std::vector<Seat>& seats);
/// It adds the flags that choose the nodes and back-pressure, and passes plusargs on.
int rtl_main(int argc, char** argv, const std::vector<RtlNode>& nodes);

}  // namespace ktsim
