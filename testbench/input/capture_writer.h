// Saves a capture in the form that the command reads.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "testbench/input/capture.h"

namespace ktsim {

/// One round as a bare artifact.
std::string artifact_json(const Artifact& artifact);

/// What `save_capture` writes there.
std::vector<std::filesystem::path> capture_files(const std::filesystem::path& directory);

/// Writes `capture.json` and `data.bin`, whole or not at all. The directory is made if need be;
/// other files in it stay. Throws `InputError`.
void save_capture(const std::filesystem::path& directory, const Capture& capture);

}  // namespace ktsim
