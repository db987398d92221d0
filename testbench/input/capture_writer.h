// Saves a capture in the form that the command reads.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "testbench/input/capture.h"
#include "testbench/io/owner.h"

namespace ktsim {

/// One round as a bare artifact.
std::string artifact_json(const Artifact& artifact);

/// What `save_capture` writes there.
std::vector<std::filesystem::path> capture_files(const std::filesystem::path& directory);

/// Writes `capture.json` and `data.bin`, whole or not at all. The directory is made if need be;
/// other files in it stay. Throws `InputError`.
void save_capture(const std::filesystem::path& directory, const Capture& capture);

/// A capture on disk that grows with one in memory. Each byte is written once, and the files hold a
/// whole capture after each update. One that was there before moves to `previous` within them.
class GrowingCapture {
 public:
  /// Throws `InputError` if the directory cannot be written, and changes nothing in it.
  explicit GrowingCapture(std::filesystem::path directory);

  /// True if nothing has been written yet, and another capture is there.
  [[nodiscard]] bool would_replace() const;
  /// Since the last call, the same object has only gained ops or had a last poll replaced. Any
  /// other is written afresh. Throws `InputError`.
  void update(const Capture& capture);

 private:
  void set_aside() const;

  std::filesystem::path directory_;
  Owner owner_;
  const Capture* written_ = nullptr;
  // Of the ops that are there to stay.
  std::size_t ops_ = 0;
  std::size_t data_bytes_ = 0;
  std::size_t json_bytes_ = 0;
  std::size_t end_bytes_ = 0;
};

}  // namespace ktsim
