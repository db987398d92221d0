// Reads whole files, with errors that name the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace ktsim {

inline constexpr std::uint64_t kMaxFileBytes = std::uint64_t{1} << 32;

/// Reads a file or a pipe. Throws `InputError`, as the others here do.
std::vector<std::byte> read_bytes(const std::filesystem::path& path);

/// A file's bytes, valid as long as a copy of `owner` lives.
struct FileView {
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;
  bool mapped = false;

  [[nodiscard]] bool holds(std::span<const std::byte> part) const {
    return std::less_equal()(bytes.data(), part.data()) &&
           std::less()(part.data(), bytes.data() + bytes.size());
  }
  /// Lets `part` leave the process's memory until it is read again. It does nothing unless that
  /// lies in this file, and the file is mapped.
  void release(std::span<const std::byte> part) const;
};

/// The bytes as they are now, whatever happens to the file later. Those of a large one take no
/// memory until they are used.
FileView view_file(const std::filesystem::path& path, std::uint64_t max_bytes = kMaxFileBytes);

/// A file's text, valid as long as a copy of `owner` lives.
struct TextView {
  std::string_view text;
  std::shared_ptr<const void> owner;
};

/// As UTF-8 without a byte-order mark. The file may also be UTF-16 or UTF-32 with one.
TextView view_text(const std::filesystem::path& path, std::uint64_t max_bytes = kMaxFileBytes);

}  // namespace ktsim
