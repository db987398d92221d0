// The timed mode: SystemC accelerators, their DRAMs and a host, in a kernel of their own.
#pragma once

#include <memory>

#include "testbench/engine/devices.h"

namespace ktsim {

class ForeignUnits;

/// One for each mesh. `foreign` must outlive them.
std::vector<std::unique_ptr<Device>> make_timed_devices(std::span<Context* const> meshes,
                                                        const ForeignUnits* foreign,
                                                        const MakeBank& banks);

}  // namespace ktsim
