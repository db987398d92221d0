// Runs firmware in the host's place.
#pragma once

#include "testbench/run.h"

namespace ktsim {

class Simulation;

struct FirmwareResult {
  FirmwareReport report;
  std::optional<Hang> hang;
};

/// The firmware of `options` gets the capture's rounds, and the host does its other operations.
FirmwareResult run_firmware(const Capture& capture, Simulation& simulation,
                            const RunOptions& options);

}  // namespace ktsim
