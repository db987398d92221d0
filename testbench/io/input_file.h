// Reads whole files, with errors that name the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace ktsim {

inline constexpr std::uint64_t kMaxBinaryFileBytes = std::uint64_t{1} << 32;
inline constexpr std::uint64_t kMaxTextFileBytes = std::uint64_t{1} << 30;

/// Reads a file or a pipe. Throws `InputError`, as the others here do.
std::vector<std::byte> read_bytes(const std::filesystem::path& path);

/// Reads UTF-8 text, less its byte-order mark.
std::string read_text(const std::filesystem::path& path,
                      std::uint64_t max_bytes = kMaxTextFileBytes);

/// A file's bytes, valid as long as a copy of `owner` lives.
struct FileView {
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;
};

/// Maps a file where it can be mapped, so that nothing is copied, and reads it where not.
FileView view_file(const std::filesystem::path& path);

}  // namespace ktsim
