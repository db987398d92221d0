// All hazard checks, as one subscriber to the stream of observations.
#pragma once

#include <memory>
#include <optional>

#include "testbench/host/host.h"
#include "testbench/report/report.h"

namespace ktsim {

/// Over the timed mode it reports what happens. Over the fast mode it reports what could, under
/// some timing.
class Checker {
 public:
  Checker(Context& context, Timing timing);
  ~Checker();

  /// The checks ask the device where its units' L2 windows are.
  void follow(const Device& device);
  /// Puts the findings and the margins in the report.
  void finish(const std::optional<Hang>& hang, const HazardOptions& options, Report& report);

 private:
  class Checks;
  std::unique_ptr<Checks> checks_;
};

}  // namespace ktsim
