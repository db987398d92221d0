// Includes point one way: testbench, then sc_models, then isa.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace ktsim {
namespace {

using ::testing::IsEmpty;
using Prefixes = std::initializer_list<std::string_view>;

/// The header that a line includes, or nothing.
std::string included_by(std::string line) {
  std::erase_if(line, [](char c) { return c == ' ' || c == '\t'; });
  constexpr std::string_view kDirective = "#include";
  if (!line.starts_with(kDirective) || line.size() == kDirective.size()) return {};
  line.erase(0, kDirective.size() + 1);
  return line.substr(0, line.find_first_of("\">"));
}

/// Each include under `directory` of a header that starts with one of `prefixes`.
std::vector<std::string> includes(std::string_view directory, Prefixes prefixes) {
  std::vector<std::string> found;
  const auto root = std::filesystem::path(KTSIM_SOURCE_DIR) / directory;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
    if (entry.path().extension() != ".h" && entry.path().extension() != ".cpp") continue;
    std::ifstream file(entry.path());
    for (std::string line; std::getline(file, line);) {
      const std::string header = included_by(line);
      if (std::ranges::any_of(prefixes, [&](auto prefix) { return header.starts_with(prefix); })) {
        found.push_back(entry.path().string() + ": " + line);
      }
    }
  }
  return found;
}

TEST(Layering, TheScanSeesIncludesOfBothForms) {
  EXPECT_FALSE(includes("testbench", {"isa/"}).empty());
  EXPECT_FALSE(includes("testbench", {"filesystem"}).empty());
}

TEST(Layering, NoLayerIncludesOneAboveIt) {
  EXPECT_THAT(includes("isa", {"sc_models/", "testbench/", "tests/", ".."}), IsEmpty());
  EXPECT_THAT(includes("sc_models", {"testbench/", "tests/", ".."}), IsEmpty());
  EXPECT_THAT(includes("testbench", {"tests/", ".."}), IsEmpty());
}

TEST(Layering, SemanticsAndTimingNeedNoKernel) {
  const Prefixes kernel{"systemc", "sysc/", "tlm"};
  EXPECT_THAT(includes("isa", kernel), IsEmpty());
  EXPECT_THAT(includes("sc_models/core", kernel), IsEmpty());
  // Nor may the kernel come in by way of a module's header.
  EXPECT_EQ(includes("sc_models/core", {"sc_models/"}),
            includes("sc_models/core", {"sc_models/core/"}));
}

TEST(Layering, TheIsaDoesNoInputOrOutput) {
  EXPECT_THAT(includes("isa", {"iostream", "istream", "ostream", "fstream", "cstdio", "stdio.h",
                               "filesystem", "unistd.h", "fcntl.h", "fmt/os", "nlohmann/"}),
              IsEmpty());
}

}  // namespace
}  // namespace ktsim
