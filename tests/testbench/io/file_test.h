// A fixture that gives each test a directory of its own.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <string_view>

#include "isa/base/error.h"

namespace ktsim {

/// Matches a callable that throws an `InputError` whose message has all of `parts`.
template <typename... Parts>
auto refuses_with(const Parts&... parts) {
  return ::testing::ThrowsMessage<InputError>(::testing::AllOf(::testing::HasSubstr(parts)...));
}

class FileTest : public ::testing::Test {
 protected:
  void SetUp() override {
    // With a space and an accent, as users' paths have.
    std::string name = (std::filesystem::temp_directory_path() / "ktsim tést XXXXXX").string();
    ASSERT_NE(::mkdtemp(name.data()), nullptr);
    directory_ = name;
  }
  void TearDown() override { std::filesystem::remove_all(directory_); }

  [[nodiscard]] const std::filesystem::path& directory() const { return directory_; }

  std::string put(std::string_view name, std::string_view contents) const {
    std::ofstream(directory_ / name, std::ios::binary) << contents;
    return (directory_ / name).string();
  }

  static std::string contents(const std::filesystem::path& path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

 private:
  std::filesystem::path directory_;
};

}  // namespace ktsim
