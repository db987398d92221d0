// The checks of one kind of unit, and what they share with those of the others.
#pragma once

#include <optional>

#include "isa/machine/unit_kind.h"
#include "testbench/hazards/outbound.h"
#include "testbench/hazards/taint.h"
#include "testbench/host/host.h"

namespace ktsim {

class Archive;

class LandedFills;
class MemoryTaint;

/// One for all units of a kind in a mesh. It subscribes to any further events by itself.
class UnitChecks {
 public:
  virtual ~UnitChecks() = default;

  // What its own units do.
  virtual void on(const InstructionBegan& /*event*/) {}
  virtual void on(const BankAccessed& /*event*/) {}
  virtual void on(const MemoryAccessed& /*event*/) {}
  /// One that is neither a router's nor a memory port's.
  virtual void on(const Collision& /*event*/) {}
  /// False if it never hands bursts to the hub, whose words then arrive as if from outside.
  [[nodiscard]] virtual bool follows_bursts() const { return false; }

  // What comes to them.
  /// A transfer is sent to one of them. It may be one that the unit refuses.
  virtual void expect(const Outbound& /*outbound*/) {}
  /// The taint of word `index` of a transfer, if the unit stores that word.
  virtual void receive(const Outbound& /*outbound*/, int /*index*/, Taint /*taint*/) {}
  /// A write by a sender that no check follows.
  virtual void write_clean(const BankAccessed& /*event*/) {}
  /// In the timed mode a read response, or a word of `burst`, passes the port. The burst's offset
  /// is that word's.
  virtual void arrives(const FlitMoved& /*event*/, const BurstDescriptor* /*burst*/) {}

  virtual void finish(const std::optional<Hang>& /*hang*/) {}

  /// The cycles that it has on record mean nothing in the new mode.
  virtual void mode_changed() {}
  virtual void persist(Archive& /*archive*/) {}
};

class CheckHub {
 public:
  virtual ~CheckHub() = default;

  virtual const Program& program() = 0;
  virtual Findings& findings() = 0;
  virtual MemoryTaint& memory() = 0;
  virtual const LandedFills& landed_fills() = 0;
  virtual UnitChecks& checks_at(NodeId unit) = 0;

  /// An instruction begins that sends this.
  virtual void sends(const Outbound& outbound, Cycle cycle) = 0;
  /// Hands the taint of word `index` of a transfer to its receiver.
  virtual void deliver(const Outbound& outbound, int index, Taint taint) = 0;
};

}  // namespace ktsim
