// An output that appears whole or not at all.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace ktsim {

/// Streams to a temporary file beside the target, which `commit` renames into place and the
/// destructor otherwise removes. Devices, pipes and the process's own standard streams are written
/// directly. Every failure is an `InputError` that names the target.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(OutputFile&& other) noexcept;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile();

  void write(std::string_view text);
  void write(std::span<const std::byte> bytes);
  /// Ends the file. Nothing may be written after it.
  void commit();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  void open_temporary();
  void check_open() const;
  void flush();
  void write_through(std::string_view text);
  [[noreturn]] void fail(int error);
  void discard() noexcept;

  std::filesystem::path path_;       ///< As the user gave it.
  std::filesystem::path target_;     ///< Where its links lead.
  std::filesystem::path temporary_;  ///< Empty if the target is written directly.
  int descriptor_ = -1;
  std::string buffer_;
};

}  // namespace ktsim
