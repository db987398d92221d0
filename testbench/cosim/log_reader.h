// Reads a log of the flits at the units' ports, plain or gzip, a line at a time.
#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "testbench/cosim/log_line.h"

struct gzFile_s;

namespace ktsim {

/// The file is read once, so it may be a pipe. Damage is told of only when `next` comes to it.
class LogReader {
 public:
  /// `clock_mhz` turns times into cycles. Throws `InputError`, as `next` does.
  LogReader(const std::filesystem::path& path, double clock_mhz);
  std::optional<LoggedFlit> next();
  /// Those of `nodes` that have no line. It reads ahead until it has seen them all.
  std::set<NodeId> absent(std::set<NodeId> nodes);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// As in `ports.log:12`.
  [[nodiscard]] std::string place(std::int64_t line) const;

 private:
  /// Flits up to the first damaged line.
  struct Lines {
    std::deque<LoggedFlit> flits;
    std::optional<std::string> damage;
    bool has_leading_zeros = false;
  };

  /// Reads a line. False if there are no more.
  bool read_more();
  std::optional<std::string> read_line();
  void take(std::string_view text, bool is_whole, Lines& into) const;

  std::string name_;
  double clock_mhz_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::int64_t line_ = 0;
  Lines ahead_;
  /// Some simulators start each line with `#`. Those are the log if it has no other flits.
  std::optional<Lines> behind_hash_ = Lines{};
  double last_microseconds_ = 0;
  std::int64_t last_cycle_ = 0;
};

}  // namespace ktsim
