// Both links of a port, for a unit that is evaluated in every cycle.
#pragma once

#include <functional>
#include <optional>

#include "sc_models/flit_module.h"

namespace ktsim {

/// Each cycle is stepped an instant before it starts. By then the mesh has said all that it will
/// about that cycle, and has not acted in it, so a handshake needs no register of the adapter's and
/// the order of processes cannot matter.
class PinAdapter final : public FlitModule, private Part {
 public:
  /// Called for each cycle from 1 on, until it returns false.
  using Step = std::function<bool(Cycle)>;

  FlitPort& mesh;

  PinAdapter(const sc_core::sc_module_name& name, const Machine& machine, Step step);

  /// The flit that is valid towards the unit, if any.
  [[nodiscard]] const Flit* inbound(Cycle cycle) const {
    return inbound_from_ <= cycle ? &inbound_ : nullptr;
  }
  void take(Cycle cycle);

  /// The flit that the mesh has been offered, up to the end of the cycle in which it is taken.
  [[nodiscard]] const Flit* outbound() const { return outbound_ ? &*outbound_ : nullptr; }
  [[nodiscard]] bool is_taken(Cycle cycle) const { return outbound_ && taken_at_ <= cycle; }
  void send(const Flit& flit, Cycle cycle);

 private:
  SC_HAS_PROCESS(PinAdapter);

  Cycle offer(std::size_t port, const Flit& flit, Cycle cycle) override;
  void accepted(std::size_t /*port*/, Cycle cycle) override { taken_at_ = cycle; }
  void advance(Cycle /*now*/) override {}
  [[nodiscard]] Cycle next_wake() const override { return kNever; }

  void tick();
  /// A mesh with a foreign unit has no reset.
  void renew() override {}

  Step step_;
  Cycle next_{};
  Flit inbound_;
  Cycle inbound_from_ = kNever;
  std::optional<Flit> outbound_;
  Cycle taken_at_ = kNever;
};

}  // namespace ktsim
