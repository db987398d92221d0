// Runs the guide's commands and holds their output against the page, so that it cannot rot.
#include <gmock/gmock.h>

#include <array>
#include <cstdio>

#include "testbench/hazards/catalogue.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

const std::filesystem::path kRoot = KTSIM_SOURCE_DIR;

struct Transcript {
  std::string command;
  std::vector<std::string> output;
};

std::vector<Transcript> transcripts_of(const std::string& page) {
  std::vector<Transcript> all;
  bool inside = false;
  for (const std::string& line : lines_of(page)) {
    if (line.starts_with("```")) {
      inside = line == "```console";
    } else if (inside && line.starts_with("$ ")) {
      all.push_back({line.substr(2), {}});
    } else if (inside) {
      all.back().output.push_back(line);
    }
  }
  return all;
}

std::vector<std::string> shell(const Sandbox& sandbox, const std::string& command) {
  const std::string line = "cd '" + sandbox.path().string() + "' && " + command + " 2>&1";
  FILE* pipe = popen(line.c_str(), "r");
  std::string text;
  std::array<char, 4096> piece{};
  while (const std::size_t size = std::fread(piece.data(), 1, piece.size(), pipe)) {
    text.append(piece.data(), size);
  }
  pclose(pipe);
  return lines_of(text);
}

/// A line of three dots stands for any number of lines.
bool matches(std::span<const std::string> shown, std::span<const std::string> real) {
  if (shown.empty()) return real.empty();
  if (shown.front().ends_with("...")) {
    return matches(shown.subspan(1), real) || (!real.empty() && matches(shown, real.subspan(1)));
  }
  return !real.empty() && shown.front() == real.front() &&
         matches(shown.subspan(1), real.subspan(1));
}

TEST(Guide, ShowsWhatItsCommandsPrint) {
  const Sandbox sandbox;
  create_directory(sandbox.path("build"));
  create_symlink(KTSIM_COMMAND, sandbox.path("build/ktsim"));
  create_directory_symlink(kRoot / "examples", sandbox.path("examples"));
  const auto transcripts = transcripts_of(read_text(kRoot / "docs/double-buffering.md"));
  ASSERT_GE(transcripts.size(), 10U);
  for (const auto& [command, shown] : transcripts) {
    const std::vector<std::string> real = shell(sandbox, command);
    EXPECT_TRUE(matches(shown, real)) << command << "\n" << testing::PrintToString(real);
  }
  EXPECT_NE(sandbox.read("single.bin"), sandbox.read("double.bin"));
  EXPECT_TRUE(sandbox.read("banks.svg") == read_text(kRoot / "docs/single-buffered-banks.svg"))
      << "replace the guide's picture with the one that its first command writes";
}

TEST(Guide, TheHazardsPageListsEveryId) {
  const std::string page = read_text(kRoot / "docs/hazards.md");
  for (const HazardEntry& entry : hazard_catalogue()) {
    EXPECT_THAT(page, testing::HasSubstr("`" + std::string(entry.id) + "`"));
  }
}

}  // namespace
}  // namespace ktsim::test
