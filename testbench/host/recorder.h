// Keeps what a driver does as a capture.
#pragma once

#include "testbench/input/capture.h"

namespace ktsim {

/// The capture has an artifact for each round, so long as artifacts can express all that the driver
/// did. Otherwise it has every access to a register.
class CaptureRecorder {
 public:
  /// `head` has all but the ops.
  explicit CaptureRecorder(const Capture& head) : rounds_(head), accesses_(head) {}

  /// It copies the bytes of a write.
  void performed(const Op& op);
  /// The accesses since the last round come to this.
  void add_round(Artifact round) { rounds_.ops.emplace_back(std::move(round)); }
  void needs_accesses() { needs_accesses_ = true; }

  [[nodiscard]] const Capture& capture() const { return needs_accesses_ ? accesses_ : rounds_; }

 private:
  Capture rounds_;
  Capture accesses_;
  bool needs_accesses_ = false;
};

}  // namespace ktsim
