// The bits of RAM and of queues that a machine needs.
#pragma once

#include "isa/machine/unit_kind.h"

namespace ktsim {

/// Of all its meshes. docs/sweeps.md lists what counts.
StorageBits storage_of(const Machine& machine);

}  // namespace ktsim
