// Reads a PTX file, and reads and writes a captured launch.
#pragma once

#include <filesystem>

#include "isa/ptx/launch.h"

namespace ktsim {
class OutputDirectory;
}  // namespace ktsim

namespace ktsim::ptx {

inline constexpr std::string_view kManifestFile = "manifest.txt";
inline constexpr std::string_view kArgumentFile = "args.bin";

struct Capture {
  Launch launch;                             ///< Its allocations are in the order of their indices.
  std::string entry;                         ///< From the `kernel` line, if there is one.
  std::vector<std::filesystem::path> files;  ///< All that were read.
};

/// These throw `InputError`, which names the file, the line and the cause. `path` is a
/// capture's directory, or its manifest.
Capture load_capture(const std::filesystem::path& path);
inline Launch load_launch(const std::filesystem::path& path) { return load_capture(path).launch; }
/// An empty `entry` means the file's only one.
Kernel load_kernel_file(const std::filesystem::path& path, std::string_view entry = {});
std::vector<Signature> list_entries(const std::filesystem::path& path);

/// A capture's files for this launch, the manifest last. The caller commits the directory. Throws
/// `InputError` if a manifest cannot describe the launch.
void write_capture(OutputDirectory& directory, const Launch& launch, const std::string& entry);
/// The names of those files.
std::vector<std::string> capture_file_names(const Launch& launch);
/// Throws `InputError` if a capture is there. `remedy` says how to replace it.
void check_no_capture(const std::filesystem::path& directory, std::string_view remedy);

/// As in `alloc-3.bin` and `symbol-gain.bin`.
std::string allocation_file(int index);
std::string symbol_file(const std::string& name);

}  // namespace ktsim::ptx
