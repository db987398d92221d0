// Includes point one way, folder by folder.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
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

/// The file and the header of each include under `directory` of a header that starts with one of
/// `prefixes`.
std::vector<std::pair<std::string, std::string>> includes(std::string_view directory,
                                                          Prefixes prefixes) {
  std::vector<std::pair<std::string, std::string>> found;
  const auto root = std::filesystem::path(KTSIM_SOURCE_DIR) / directory;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
    if (entry.path().extension() != ".h" && entry.path().extension() != ".cpp") continue;
    std::ifstream file(entry.path());
    for (std::string line; std::getline(file, line);) {
      const std::string header = included_by(line);
      if (!header.empty() &&
          std::ranges::any_of(prefixes, [&](auto prefix) { return header.starts_with(prefix); })) {
        found.emplace_back(entry.path().lexically_relative(KTSIM_SOURCE_DIR), header);
      }
    }
  }
  return found;
}

TEST(Layering, TheScanSeesIncludesOfBothForms) {
  EXPECT_FALSE(includes("testbench", {"isa/"}).empty());
  EXPECT_FALSE(includes("testbench", {"filesystem"}).empty());
}

/// A folder includes only from those before it. docs/architecture.md says what each holds.
// clang-format off
constexpr auto kFloors = std::to_array<std::string_view>({
    "isa/base", "isa/numerics", "isa/numerics/simd", "isa/ptx", "isa/ptx/instructions", "isa/rv32",
    "isa/flit", "isa/events", "isa/machine", "isa/mesh", "isa/agent", "isa/unit", "isa/cluster",
    "isa/vector", "isa/fast", "isa",
    "sc_models/core", "sc_models/signals", "sc_models",
    "testbench/io", "testbench/input", "testbench/firmware", "testbench/ptx", "testbench/assembly",
    "testbench/host", "testbench/hazards", "testbench/hazards/memory", "testbench/hazards/mesh",
    "testbench/hazards/cluster", "testbench/hazards/vector", "testbench/report",
    "testbench/profile", "testbench/debug", "testbench/trace", "testbench/trace/waves",
    "testbench/trace/timeline", "testbench", "testbench/engine",
    "testbench/cosim", "testbench/gen", "testbench/sweep", "testbench/regress", "testbench/server",
    "testbench/cli", "testbench/cli/flags", "testbench/capi", "testbench/python"});
// clang-format on

TEST(Layering, NoFolderIncludesOneAboveIt) {
  const auto floor_of = [](const std::filesystem::path& file) {
    return std::ranges::find(kFloors, file.parent_path().string());
  };
  for (const std::string_view layer : {"isa", "sc_models", "testbench"}) {
    for (const auto& [file, header] : includes(layer, {""})) {
      ASSERT_NE(floor_of(file), kFloors.end()) << file << " is in a folder that has no floor";
      EXPECT_FALSE(header.starts_with("..")) << file;
      if (!exists(std::filesystem::path(KTSIM_SOURCE_DIR) / header)) continue;
      EXPECT_LE(floor_of(header), floor_of(file)) << file << " includes " << header;
    }
  }
}

TEST(Layering, ThePtxUnitSharesOnlyNumericsWithTheAccelerator) {
  EXPECT_EQ(includes("isa/ptx", {"isa/"}),
            includes("isa/ptx", {"isa/base/", "isa/numerics/", "isa/ptx/"}));
}

TEST(Layering, SemanticsAndTimingNeedNoKernel) {
  const Prefixes kernel{"systemc", "sysc/", "tlm"};
  EXPECT_THAT(includes("isa", kernel), IsEmpty());
  EXPECT_THAT(includes("sc_models/core", kernel), IsEmpty());
}

TEST(Layering, TheIsaDoesNoInputOrOutput) {
  EXPECT_THAT(includes("isa", {"iostream", "istream", "ostream", "fstream", "cstdio", "stdio.h",
                               "filesystem", "unistd.h", "fcntl.h", "fmt/os", "nlohmann/"}),
              // It formats a kernel's `printf` into a string.
              testing::ElementsAre(testing::Pair("isa/ptx/instructions/runtime.cpp", "cstdio")));
}

}  // namespace
}  // namespace ktsim
