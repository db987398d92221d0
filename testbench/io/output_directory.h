// Several outputs that appear in one directory together, or not at all.
#pragma once

#include <vector>

#include "testbench/io/output_file.h"

namespace ktsim {

/// The files go into a hidden directory, and `commit` renames them into place. Other files stay,
/// and a link is replaced, not followed. Every failure is an `InputError`.
class OutputDirectory {
 public:
  /// Makes the directory if need be, so a wrong path shows before a long run.
  explicit OutputDirectory(std::filesystem::path directory);
  OutputDirectory(const OutputDirectory&) = delete;
  OutputDirectory& operator=(const OutputDirectory&) = delete;
  ~OutputDirectory() { clean_up(); }

  /// The caller commits the file, and then the directory.
  OutputFile open(const std::string& name);
  void write(const std::string& name, std::span<const std::byte> bytes);
  /// In the order in which they were opened. An old file of the last one's name is removed first,
  /// so that an index never stands beside other data than its own.
  void commit();

 private:
  void clean_up() noexcept;

  std::filesystem::path directory_;
  std::filesystem::path staging_;
  std::vector<std::filesystem::path> created_;  ///< The innermost first.
  std::vector<std::string> names_;
};

}  // namespace ktsim
