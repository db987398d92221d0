// Finds the moment at which a run first goes wrong.
#pragma once

#include <optional>
#include <vector>

#include "isa/machine/context.h"
#include "testbench/report/report.h"

namespace ktsim {

/// A run is deterministic, so the cycles before the moment need not be kept: they are traced in a
/// second run. That works for every format, and costs a healthy run nothing.
class FlightRecorder {
 public:
  explicit FlightRecorder(EventStream& events);
  FlightRecorder(const FlightRecorder&) = delete;
  FlightRecorder& operator=(const FlightRecorder&) = delete;

  void on(const RoundBegan& event) { rounds_.push_back({event.cycle, kNever}); }
  void on(const RoundEnded& event) { rounds_.back().ended = event.cycle; }
  void on(const InstructionEnded& event);

  /// The first fault, hang, or finding that fails the run or is an erratum that is not allowed.
  [[nodiscard]] std::optional<Cycle> trigger(const Report& report) const;

 private:
  struct Round {
    Cycle began;
    Cycle ended;
  };

  std::vector<Round> rounds_;
  Cycle first_fault_ = kNever;
};

}  // namespace ktsim
