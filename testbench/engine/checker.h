// All hazard checks, as one subscriber to the stream of observations.
#pragma once

#include <memory>
#include <optional>

#include "testbench/hazards/findings.h"
#include "testbench/hazards/taint.h"
#include "testbench/host/host.h"

namespace ktsim {

/// Over the timed mode it reports what happens. Over the fast mode it reports what could, under
/// some timing.
class Checker {
 public:
  Checker(Context& context, Timing timing, const HazardOptions& options);
  ~Checker();

  /// From now on the events are this device's. The checks ask it where its L2 windows are.
  void follow(const Device& device, Timing timing);
  /// As `Program::is_reusing` has it.
  void set_reusing(bool is_reusing);
  /// Call it after `meet`.
  void persist(Archive& archive);
  /// Lets it follow what its mover writes into the mesh that `other` checks.
  void meet(Checker& other);
  /// Makes the checks that need the machine at rest, or hung.
  void finish(const std::optional<Hang>& hang);

  [[nodiscard]] const Program& program() const;
  [[nodiscard]] Findings& findings();
  /// Of the word of memory at that address.
  [[nodiscard]] Taint taint_at(Address word);

 private:
  class Checks;
  std::unique_ptr<Checks> checks_;
};

}  // namespace ktsim
