// Reads a log of the flits at the units' ports, plain or gzip, a line at a time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "testbench/cosim/difference.h"

struct gzFile_s;

namespace ktsim {

struct LoggedFlit : SeenFlit {
  std::int64_t line = 0;
  std::int64_t cycle = 0;
  NodeId node;
  bool out = false;
};

class LogReader {
 public:
  /// Both throw `InputError`.
  explicit LogReader(const std::filesystem::path& path);
  std::optional<LoggedFlit> next();

  /// As in `ports.log:12`.
  [[nodiscard]] std::string place(std::int64_t line) const;

 private:
  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::int64_t line_ = 0;
};

}  // namespace ktsim
