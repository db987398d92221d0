// Reads a PTX file and a captured launch, and writes the memory that a run leaves.
#pragma once

#include <filesystem>

#include "isa/ptx/launch.h"

namespace ktsim::ptx {

struct Capture {
  Launch launch;                             ///< Its allocations are in the order of their indices.
  std::string entry;                         ///< From the `kernel` line, if there is one.
  std::vector<std::filesystem::path> files;  ///< All that were read.
};

/// These three throw `InputError`, which names the file, the line and the cause.
Capture load_capture(const std::filesystem::path& directory);
inline Launch load_launch(const std::filesystem::path& directory) {
  return load_capture(directory).launch;
}
/// An empty `entry` means the file's only one.
Kernel load_kernel_file(const std::filesystem::path& path, std::string_view entry = {});

/// As in `alloc-3.bin`.
std::string allocation_file(int index);

/// A directory that gets the file of every allocation, or is left as it was.
class MemoryOutput {
 public:
  /// Throws `InputError` at once if it cannot be written, and not after a long run.
  explicit MemoryOutput(std::filesystem::path directory);
  MemoryOutput(const MemoryOutput&) = delete;
  MemoryOutput& operator=(const MemoryOutput&) = delete;
  ~MemoryOutput() { clean_up(); }

  void commit(const Launch& launch);

 private:
  void clean_up() noexcept;

  std::filesystem::path directory_;
  std::filesystem::path staging_;
  std::vector<std::filesystem::path> created_;  ///< The innermost first.
};

}  // namespace ktsim::ptx
