// Reads, writes and removes the points' files.
#include "testbench/sweep/point_store.h"

#include <fmt/format.h>

#include "isa/base/error.h"
#include "testbench/io/input_file.h"
#include "testbench/io/output_file.h"

namespace ktsim {
namespace {

namespace fs = std::filesystem;

constexpr const char* kExtension = ".point";
constexpr std::uint64_t kMaxPointBytes = 1 << 16;

}  // namespace

std::optional<PointResult> PointStore::find(const std::string& key) const {
  const fs::path file = directory_ / (key + kExtension);
  std::error_code error;
  if (!fs::is_regular_file(file, error)) return std::nullopt;
  try {
    return point_from_text(view_text(file, kMaxPointBytes).text);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void PointStore::save(const std::string& key, const PointResult& result) const {
  std::error_code error;
  fs::create_directory(directory_, error);
  if (error) {
    throw InputError(fmt::format("{}: cannot keep finished points here: {}", directory_.string(),
                                 error.message()));
  }
  try {
    OutputFile file(directory_ / (key + kExtension));
    file.write(to_text(result));
    file.commit();
  } catch (const InputError&) {
    // It goes only if it is empty.
    fs::remove(directory_, error);
    throw;
  }
}

void PointStore::remove() const {
  std::error_code error;
  if (!fs::is_directory(directory_, error)) return;
  for (const auto& entry : fs::directory_iterator(directory_, error)) {
    if (entry.path().extension() == kExtension) fs::remove(entry.path(), error);
  }
  fs::remove(directory_, error);
}

}  // namespace ktsim
