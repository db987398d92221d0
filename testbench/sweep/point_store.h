// The directory in which finished points wait until their sweep is whole.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include "testbench/sweep/point.h"

namespace ktsim {

/// A file a point, named by its `point_key`, so that any number of processes can share it.
class PointStore {
 public:
  explicit PointStore(std::filesystem::path directory) : directory_(std::move(directory)) {}

  [[nodiscard]] const std::filesystem::path& directory() const { return directory_; }

  /// Nothing if the point's file is missing or damaged.
  [[nodiscard]] std::optional<PointResult> find(const std::string& key) const;
  /// Makes the directory if need be. Throws `InputError`.
  void save(const std::string& key, const PointResult& result) const;
  /// Removes every point, and the directory unless it holds anything else.
  void remove() const;

 private:
  std::filesystem::path directory_;
};

}  // namespace ktsim
