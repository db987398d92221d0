// Reads a PTX file and a captured launch.
#pragma once

#include <filesystem>

#include "isa/ptx/launch.h"

namespace ktsim::ptx {

struct Capture {
  Launch launch;                             ///< Its allocations are in the order of their indices.
  std::string entry;                         ///< From the `kernel` line, if there is one.
  std::vector<std::filesystem::path> files;  ///< All that were read.
};

/// These three throw `InputError`, which names the file, the line and the cause. `path` is a
/// capture's directory, or its manifest.
Capture load_capture(const std::filesystem::path& path);
inline Launch load_launch(const std::filesystem::path& path) { return load_capture(path).launch; }
/// An empty `entry` means the file's only one.
Kernel load_kernel_file(const std::filesystem::path& path, std::string_view entry = {});

/// As in `alloc-3.bin`.
std::string allocation_file(int index);

}  // namespace ktsim::ptx
