// Saves a capture in the form that the command reads.
#pragma once

#include <filesystem>
#include <string>

#include "testbench/input/capture.h"

namespace ktsim::test {

/// One round as a bare artifact.
std::string artifact_json(const Artifact& artifact);

void write_capture(const std::filesystem::path& directory, const Capture& capture);

}  // namespace ktsim::test
