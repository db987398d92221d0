// An output that appears whole or not at all.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "testbench/io/owner.h"

namespace ktsim {

/// The file that writing to `path` would make or replace. Unlike `canonical`, it follows a link to
/// a file that does not exist yet.
std::filesystem::path output_target(std::filesystem::path path);

/// Streams to a temporary file beside the target, which `commit` renames into place. Where the file
/// system allows, that file has no name until then, so not even a killed process leaves it behind.
/// Devices, pipes and the process's own standard streams are written directly. Every failure is an
/// `InputError` that names the target. In a forked child it writes nothing.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(OutputFile&& other) noexcept;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile();

  void write(std::string_view text);
  void write(std::span<const std::byte> bytes);
  /// Shows a failure now, before any other output is committed.
  void flush();
  /// Ends the file. Nothing may be written after it.
  void commit();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  friend class OutputDirectory;
  /// Messages name `path`, where the file will be in the end.
  OutputFile(std::filesystem::path path, const std::filesystem::path& target);

  void open_replacement(const std::filesystem::path& target);
  void open_temporary(const std::filesystem::path& target);
  template <class Create>
  void name_temporary(const Create& create);
  void check_open() const;
  void write_through(std::string_view text);
  [[noreturn]] void fail(int error);
  void discard() noexcept;

  std::filesystem::path path_;       ///< As the user gave it.
  std::filesystem::path target_;     ///< Where its links lead. Empty if it is written directly.
  std::filesystem::path temporary_;  ///< Empty while it has no name.
  int descriptor_ = -1;
  std::string buffer_;
  Owner owner_;
};

}  // namespace ktsim
