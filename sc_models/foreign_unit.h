// A unit that is not one of ktsim's models.
#pragma once

#include <optional>
#include <string>
#include <systemc>

#include "isa/events/mismatch.h"
#include "sc_models/flit_transaction.h"
#include "sc_models/seat.h"

namespace ktsim {

/// Derive from it, and bind both sockets to an interface or to the sockets of a child.
/// `flit_transaction.h` has their protocol. Links start at a register, so a flit that is sent in
/// one cycle must be annotated for a later one.
class ForeignUnit : public sc_core::sc_module {
 public:
  FlitTargetSocket in{"in"};
  FlitInitiatorSocket out{"out"};

  /// `run_capture` calls it at the end, and a card before each report: outside the kernel, unless
  /// the unit has failed or is still at work that the host did not await.
  virtual void finish() {}
  [[nodiscard]] virtual const std::optional<std::string>& failure() const { return failure_; }
  /// Null unless it is in lockstep.
  [[nodiscard]] virtual const LockstepTally* lockstep() const { return nullptr; }

 protected:
  explicit ForeignUnit(const sc_core::sc_module_name& name) : sc_core::sc_module(name) {}

  /// Has `run_capture` end with the outcome `mismatch`. The first message is kept.
  void fail(const std::string& message) {
    if (!failure_) failure_ = message;
  }

 private:
  std::optional<std::string> failure_;
};

}  // namespace ktsim
