// Redraws the progress line.
#include "testbench/cli/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace ktsim::cli {

using namespace std::chrono_literals;

constexpr const char* kStartAfresh = "\r\033[K";

ProgressLine::ProgressLine()
    : enabled_(isatty(STDERR_FILENO) != 0), next_(std::chrono::steady_clock::now() + 1s) {}

void ProgressLine::follow(EventStream& events, const Capture& capture) {
  if (!enabled_) return;
  rounds_ = static_cast<std::size_t>(std::ranges::count_if(
      capture.ops, [](const Op& op) { return std::holds_alternative<Artifact>(op); }));
  events.subscribe<RoundBegan>([this](const RoundBegan& event) {
    round_ = event;
    reached_ = event.cycle;
    show_run();
  });
  events.subscribe<TimeReached>([this](const TimeReached& event) {
    reached_ = event.cycle;
    show_run();
  });
  // The fast mode has no time to report, and one kernel can run for long.
  events.subscribe<KernelStepBegan>([this](const KernelStepBegan& /*event*/) {
    if (++steps_ % (1 << 16) == 0) show_run();
  });
}

bool ProgressLine::due() {
  const auto now = std::chrono::steady_clock::now();
  if (!enabled_ || now < next_) return false;
  next_ = now + 200ms;
  return true;
}

void ProgressLine::show(const std::string& text) {
  std::fputs((kStartAfresh + text).c_str(), stderr);
  shown_ = true;
}

void ProgressLine::clear() {
  if (shown_) std::fputs(kStartAfresh, stderr);
  shown_ = false;
}

void ProgressLine::show_run() {
  if (!due()) return;
  show(fmt::format("round {} of {}, {}", round_.round + 1, rounds_,
                   is_known(reached_) ? fmt::format("cycle {}", reached_ - round_.cycle)
                                      : fmt::format("{} kernel steps", steps_)));
}

}  // namespace ktsim::cli
