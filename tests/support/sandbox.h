// A temporary directory, in which a test keeps its files and runs the built command.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "testbench/input/capture.h"

namespace ktsim::test {

/// Put before a shell's commands, it makes `$source` the root of the sources.
inline constexpr std::string_view kInSource = "source='" KTSIM_SOURCE_DIR "'; ";

struct CommandResult {
  int status = 0;  ///< 128 plus the signal, if one ended it.
  std::string out;
  std::string err;
};

/// Throws `InputError` if the file cannot be read.
std::string read_text(const std::filesystem::path& path);
std::vector<std::string> lines_of(std::string_view text);

/// Names are relative to the directory, which is removed with all that it holds.
class Sandbox {
 public:
  Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  [[nodiscard]] std::filesystem::path path(std::string_view name = {}) const {
    return directory_ / name;
  }
  [[nodiscard]] bool has(std::string_view name) const { return exists(path(name)); }
  [[nodiscard]] std::string read(std::string_view name) const { return read_text(path(name)); }
  /// Makes the directories on the way.
  void write(std::string_view name, std::string_view contents) const;
  /// Writes a capture's directory.
  void save(std::string_view name, const Capture& capture) const;

  /// Runs `ktsim` in the directory.
  [[nodiscard]] CommandResult ktsim(const std::vector<std::string>& arguments) const;

  /// Runs a shell's command line there. `$ktsim` is the built command.
  [[nodiscard]] CommandResult shell(const std::string& commands) const;

 private:
  std::filesystem::path directory_;
};

}  // namespace ktsim::test
