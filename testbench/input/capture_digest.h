// A short name for what a capture does.
#pragma once

#include <string>

#include "testbench/input/capture.h"

namespace ktsim {

/// Its machine and its names have no part in it. Checkpoints hold it, so it must never change.
std::string digest_of_ops(const Capture& capture);

}  // namespace ktsim
