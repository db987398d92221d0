// The `main` of a program that replays captures with foreign units in the mesh.
#pragma once

#include <vector>

#include "testbench/cosim/seated_rtl.h"

namespace ktsim {

/// Both replay a capture in lockstep, and have the subcommands `regress` and `serve`.
int seat_main(int argc, char** argv, const std::vector<Seat>& seats);
/// It adds the flags that choose the nodes and back-pressure, and passes plusargs on.
int rtl_main(int argc, char** argv, const std::vector<RtlNode>& nodes,
             void (*add_models)() = nullptr);

}  // namespace ktsim

/// The `MODELS` of `ktsim_add_rtl` define it, to call `add_token` or `add_unit_kind`.
void ktsim_add_models();
