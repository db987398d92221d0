// Writes all allocations into a hidden directory, and only then renames them into place.
#include <fmt/core.h>
#include <unistd.h>

#include "isa/base/error.h"
#include "testbench/io/output_file.h"
#include "testbench/ptx/capture.h"

namespace ktsim::ptx {
namespace {

namespace fs = std::filesystem;

void check(const fs::path& path, const std::error_code& error) {
  if (error) throw InputError(fmt::format("{}: cannot write: {}", path.string(), error.message()));
}

}  // namespace

MemoryOutput::MemoryOutput(fs::path directory)
    : directory_(std::move(directory)),
      staging_(directory_ / fmt::format(".ktsim-{}.tmp", ::getpid())) {
  std::error_code error;
  for (fs::path path = directory_;
       path.has_relative_path() && !fs::exists(fs::symlink_status(path, error));
       path = path.parent_path())
    created_.push_back(path);
  fs::create_directories(staging_, error);
  if (error) clean_up();
  check(directory_, error);
}

void MemoryOutput::commit(const Launch& launch) {
  std::error_code error;
  for (const Allocation& allocation : launch.allocations) {
    const std::string name = allocation_file(allocation.index);
    if (fs::is_directory(directory_ / name, error))
      check(directory_ / name, std::make_error_code(std::errc::is_a_directory));
    OutputFile file(staging_ / name);
    file.write(allocation.bytes);
    file.commit();
  }
  for (const Allocation& allocation : launch.allocations) {
    const std::string name = allocation_file(allocation.index);
    fs::rename(staging_ / name, directory_ / name, error);
    check(directory_ / name, error);
  }
  created_.clear();
}

void MemoryOutput::clean_up() noexcept {
  std::error_code ignored;
  fs::remove_all(staging_, ignored);
  for (const fs::path& path : created_) ::rmdir(path.c_str());
}

}  // namespace ktsim::ptx
