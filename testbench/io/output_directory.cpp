// Stages the files, and takes away the directories that it made if they are never committed.
#include "testbench/io/output_directory.h"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>

#include "isa/base/error.h"

namespace ktsim {
namespace {

namespace fs = std::filesystem;

void check(const fs::path& path, const std::error_code& error) {
  if (error) throw InputError(fmt::format("{}: cannot write: {}", path.string(), error.message()));
}

}  // namespace

OutputDirectory::OutputDirectory(fs::path directory) : directory_(std::move(directory)) {
  static std::atomic<int> made = 0;
  staging_ = directory_ / fmt::format(".ktsim-{}-{}.dir", ::getpid(), made++);
  std::error_code error;
  for (fs::path path = directory_;
       path.has_relative_path() && !fs::exists(fs::symlink_status(path, error));
       path = path.parent_path())
    created_.push_back(path);
  fs::create_directories(staging_, error);
  if (error) clean_up();
  check(directory_, error);
  // It comes back with the first file, so that a run which is killed before then leaves none.
  fs::remove(staging_, error);
}

OutputFile OutputDirectory::open(const std::string& name) {
  std::error_code error;
  if (fs::is_directory(directory_ / name, error))
    check(directory_ / name, std::make_error_code(std::errc::is_a_directory));
  fs::create_directory(staging_, error);
  check(directory_, error);
  return {directory_ / name, staging_ / names_.emplace_back(name)};
}

void OutputDirectory::write(const std::string& name, std::span<const std::byte> bytes) {
  OutputFile file = open(name);
  file.write(bytes);
  file.commit();
}

void OutputDirectory::commit() {
  std::error_code error;
  if (names_.size() > 1) fs::remove(directory_ / names_.back(), error);
  for (const std::string& name : names_) {
    fs::rename(staging_ / name, directory_ / name, error);
    check(directory_ / name, error);
  }
  created_.clear();
}

void OutputDirectory::clean_up() noexcept {
  std::error_code ignored;
  fs::remove_all(staging_, ignored);
  for (const fs::path& path : created_) ::rmdir(path.c_str());
}

}  // namespace ktsim
