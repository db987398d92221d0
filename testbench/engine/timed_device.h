// The devices of a machine that is simulated in SystemC.
#pragma once

#include <memory>

#include "testbench/engine/devices.h"

namespace ktsim {

class TimedMachine;

/// One for each mesh.
std::vector<std::unique_ptr<Device>> devices_of(const std::shared_ptr<TimedMachine>& machine,
                                                std::span<Context* const> meshes);

}  // namespace ktsim
