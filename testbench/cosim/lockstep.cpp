// Taps both links of a foreign unit, and checks their flits in the order of their cycles.
#include "testbench/cosim/lockstep.h"

#include <algorithm>
#include <deque>

#include "sc_models/escaped_exception.h"
#include "sc_models/foreign_unit.h"
#include "sc_models/mesh_link.h"
#include "testbench/cosim/port_check.h"

namespace ktsim {
namespace {

constexpr Link kInward{0, {}, {}};
constexpr Link kOutward{1, {}, {}};

Machine unshaken(Machine machine) {
  machine.shake_seed = 0;
  return machine;
}

class Lockstep final : public ForeignUnit, private FlitTransport {
 public:
  Lockstep(const sc_core::sc_module_name& name, const Context& context, const Seat& seat)
      : ForeignUnit(name),
        unit_(seat.make("unit", context, seat.node)),
        check_(context, seat.node),
        clock_(context.machine()),
        taps_(unshaken(context.machine())),
        inward_("inward", taps_, kInward),
        outward_("outward", taps_, kOutward) {
    in.bind(inward_.in);
    inward_.out.bind(unit_->in);
    unit_side_.bind(static_cast<tlm::tlm_fw_transport_if<>&>(*this));
    mesh_side_.bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
    unit_->out.bind(unit_side_);
    mesh_side_.bind(outward_.in);
    outward_.out.bind(out);
    taps_.events().attach<FlitMoved>(*this);
    SC_METHOD(check_past);
    sensitive << due_;
    dont_initialize();
  }

  void finish() override {
    check_before(kNever);
    if (failure()) return;
    unit_->finish();
    // What the mesh does not let the unit send is not the unit's fault.
    if (!failure() && !offering_) note(check_.finish());
  }

  [[nodiscard]] const std::optional<std::string>& failure() const override {
    return ForeignUnit::failure() ? ForeignUnit::failure() : unit_->failure();
  }

  [[nodiscard]] const LockstepTally* lockstep() const override { return &check_.tally(); }

  /// Either side may say long ahead when it takes a flit, so a cycle is checked once it is over.
  void on(const FlitMoved& event) {
    const bool is_sent = event.link.index == kOutward.index;
    offering_ &= !is_sent;
    (is_sent ? sent_ : received_).push_back({event.cycle, event.flit});
    due_.notify(clock_.until(event.cycle + 1));
  }

 private:
  SC_HAS_PROCESS(Lockstep);

  struct Move {
    Cycle cycle;
    Flit flit;
  };

  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& transaction, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override {
    if (phase == tlm::BEGIN_REQ) {
      const Cycle cycle = clock_.after(delay);
      const Flit flit = flit_of(transaction);
      offering_ = true;
      check_before(cycle);
      if (!failure())
        transaction.get_extension<HeaderExtension>()->origin = check_.origin_of(flit, cycle);
    }
    return mesh_side_->nb_transport_fw(transaction, phase, delay);
  }
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& transaction, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override {
    return call_back(unit_side_, transaction, phase, delay);
  }

  static Cycle first_of(const std::deque<Move>& moves) {
    return moves.empty() ? kNever : moves.front().cycle;
  }
  [[nodiscard]] Cycle next_move() const { return std::min(first_of(received_), first_of(sent_)); }

  void check_past() {
    keeping_exception([&] { check_before(clock_.now()); });
    if (failure()) return;
    note(check_.advance(clock_.now()));
    const Cycle next = std::min(next_move(), check_.next_wake());
    if (is_known(next)) due_.notify(clock_.until(next + 1));
  }

  void check_before(Cycle end) {
    while (next_move() < end) {
      const bool is_sent = first_of(sent_) < first_of(received_);
      std::deque<Move>& moves = is_sent ? sent_ : received_;
      const auto [cycle, flit] = moves.front();
      moves.pop_front();
      if (failure()) continue;
      if (is_sent) {
        note(check_.sent(flit, cycle));
      } else {
        check_.received(flit, cycle);
      }
    }
  }

  void note(const PortCheck::Failure& mismatch) {
    if (mismatch) fail(*mismatch);
  }

  std::unique_ptr<ForeignUnit> unit_;
  PortCheck check_;
  Clock clock_;
  Context taps_;  ///< A stream of their own, so that observers see each flit once.
  FlitTargetSocket unit_side_{"unit_side"};
  FlitInitiatorSocket mesh_side_{"mesh_side"};
  MeshLink inward_;
  MeshLink outward_;
  std::deque<Move> received_;
  std::deque<Move> sent_;
  bool offering_ = false;
  sc_core::sc_event due_;
};

}  // namespace

Seat in_lockstep(const Seat& seat) {
  return {seat.node,
          [seat](const char* name, const Context& context, NodeId /*node*/) {
            return std::make_unique<Lockstep>(name, context, seat);
          },
          true};
}

}  // namespace ktsim
