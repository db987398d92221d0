// A line on the terminal that shows how far a long run has come.
#pragma once

#include <chrono>
#include <string>

#include "isa/events/stream.h"
#include "testbench/input/capture.h"

namespace ktsim::cli {

/// It shows nothing in the first second, or where standard error is no terminal.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  /// Follows a replay.
  void follow(EventStream& events, const Capture& capture);
  /// True at most a few times a second: `show` something then.
  [[nodiscard]] bool due();
  void show(const std::string& text);
  void clear();

 private:
  void show_run();

  bool enabled_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point next_;
  std::size_t rounds_ = 0;
  RoundBegan round_;
  Cycle reached_ = kNever;
  std::uint64_t steps_ = 0;
};

}  // namespace ktsim::cli
