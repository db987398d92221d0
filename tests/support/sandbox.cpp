// Makes the directory, and starts the command through the shell.
#include "tests/support/sandbox.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

#include "testbench/input/capture_writer.h"
#include "testbench/io/input_file.h"

namespace ktsim::test {
namespace {

std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char each : text) word += each == '\'' ? "'\\''" : std::string(1, each);
  return word + "'";
}

}  // namespace

std::string read_text(const std::filesystem::path& path) {
  const std::vector<std::byte> bytes = read_bytes(path);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  std::istringstream stream{std::string(text)};
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

Sandbox::Sandbox() {
  // With a space and an accent, as users' paths have.
  std::string name = (std::filesystem::temp_directory_path() / "ktsim tést XXXXXX").string();
  if (::mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), name);
  }
  directory_ = name;
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  std::filesystem::remove_all(directory_, ignored);
}

void Sandbox::write(std::string_view name, std::string_view contents) const {
  create_directories(path(name).parent_path());
  std::ofstream(path(name), std::ios::binary) << contents;
}

void Sandbox::save(std::string_view name, const Capture& capture) const {
  save_capture(path(name), capture);
}

CommandResult Sandbox::ktsim(const std::vector<std::string>& arguments) const {
  std::string line = "\"$ktsim\"";
  for (const std::string& argument : arguments) line.append(" ").append(shell_word(argument));
  return shell(line);
}

CommandResult Sandbox::shell(const std::string& commands) const {
  // The streams go elsewhere, so that the directory holds only what the command makes.
  const Sandbox streams;
  const std::string line = fmt::format("ktsim={}; cd {} && {{ {}\n}} </dev/null >{} 2>{}",
                                       shell_word(KTSIM_COMMAND), shell_word(directory_.string()),
                                       commands, shell_word(streams.path("out").string()),
                                       shell_word(streams.path("err").string()));
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), streams.read("out"),
          streams.read("err")};
}

}  // namespace ktsim::test
